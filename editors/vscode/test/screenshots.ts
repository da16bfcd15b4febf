// Takes the pictures in docs/images. Neovim runs in VS Code's terminal, so one browser takes both.
import * as path from "node:path";
import { onPath, program, root } from "./browser";
import { Workbench } from "./workbench";

const spec = `traces:
  job: synthetic-gpu
defaults: {all-ranks: true}
queries:
  gpu-time:
    verb: breakdown
    per: step
    expect:
      - max(span) < 45ms
  hot-kernels:
    verb: stats
    type: kernel
  who-is-late:
    verb: stragglers
  one-stream:
    verb: search
    stream: 7
`;

const findingsSpec = `traces:
  job: synthetic-gpu
defaults: {all-ranks: true, per: step}
queries:
  what-to-fix:
    verb: advise
  one-step:
    verb: tracks
  gpu-time:
    verb: breakdown
    expect:
      - max(span) < 45ms
  faster-gemms:
    verb: what-if
    type: kernel
    only: class=gemm
    scale: 0.5
  hot-kernels:
    verb: stats
    type: kernel
  who-is-late:
    verb: stragglers
`;

const neovimSettings = `vim.opt.runtimepath:prepend(${JSON.stringify(path.join(root, "editors/nvim"))})
vim.g.veloq = { rows = true, row_count = 4, server = ${JSON.stringify(program)} }
vim.cmd('set termguicolors background=dark number signcolumn=yes laststatus=0 cmdheight=0')
vim.cmd.colorscheme('catppuccin')
vim.api.nvim_set_hl(0, 'LspInlayHint', { fg = '#a6e3a1', italic = true })
for group, fg in pairs({ VeloqRow = '#a6adc8', DiagnosticInfo = '#89b4fa', DiagnosticWarn = '#fab387', DiagnosticError = '#f38ba8' }) do
  vim.api.nvim_set_hl(0, group, { fg = fg })
end
vim.diagnostic.config({ virtual_lines = { format = function(diagnostic) return diagnostic.message end } })
`;

const margin = 12; // Around the terminal's text.

const image = (name: string): string => path.join(root, "docs/images", name);

async function main(): Promise<void> {
  const code = new Workbench("examples/pytorch/synthetic-gpu");
  code.write("perf.veloq.yaml", findingsSpec);
  code.write("../init.lua", neovimSettings);
  try {
    await code.start({
      width: 1400,
      height: 980,
      scale: 1.5,
      settings: {
        "workbench.colorTheme": "Dark Modern",
        "workbench.activityBar.location": "hidden",
        "workbench.colorCustomizations": { "terminal.background": "#1e1e2e" },
        "breadcrumbs.enabled": false,
        "editor.fontSize": 13,
        "terminal.integrated.fontSize": 13,
        "terminal.integrated.gpuAcceleration": "off",
        "terminal.integrated.minimumContrastRatio": 1,
        "terminal.integrated.shellIntegration.enabled": false,
      },
    });
    await code.open("perf.veloq.yaml", 5);
    await code.run("View: Toggle Primary Side Bar Visibility");
    await code.clickLens("what-to-fix");
    await code.panel.locator("tbody tr", { hasText: "host-section" }).locator(".on-timeline").click();
    await code.panel.locator("aside .selection b").waitFor();
    await code.panel.locator("html").evaluate("window.scrollTo(0, 0)");
    await code.sees(/who-is-late:.*rank 2/);
    await code.page.mouse.move(0, 0);
    await code.page.screenshot({ path: image("vscode.png") });

    await code.run("View: Close All Editors");
    code.write("perf.veloq.yaml", spec);
    await code.page.setViewportSize({ width: 1120, height: 790 });
    await code.run("Terminal: Create New Terminal in Editor Area");
    const terminal = code.page.locator(".xterm-screen");
    await terminal.filter({ hasText: /\S/ }).click();
    // NVIM_TEST silences the complaint that this terminal is slow to answer.
    await code.page.keyboard.type(`NVIM_TEST=1 "${onPath("nvim")}" --clean -n -u ../init.lua perf.veloq.yaml\n`);
    await terminal.filter({ hasText: /compute\s\d.*kernels\s·.*who-is-late:\srank\s2.*suspect/s }).waitFor();
    const box = await terminal.boundingBox();
    const clip = box ? { ...box, x: box.x - margin, width: box.width + 2 * margin, y: box.y - 2, height: box.height + 2 } : undefined;
    await code.page.screenshot({ path: image("neovim.png"), clip });
  } finally {
    await code.stop();
  }
}

void main();
