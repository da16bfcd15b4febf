// The results panel in a real VS Code: its timelines, and that it never shows an old verdict as current.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import * as path from "node:path";
import { after, before, describe } from "node:test";
import type { Locator } from "playwright-core";
import { eventually } from "./browser";
import { Plot } from "./plot";
import { traceEvent } from "./report";
import { inSequence, Workbench } from "./workbench";

const it = inSequence();
const ms = 1e6;

const spec = `traces:
  cpu: transformer.pt.trace.json.gz
  gpu: kernels.json
defaults: {trace: gpu}
queries:
  step:
    verb: tracks
    trace: cpu
  coarse:
    verb: tracks
    limit: 10
  # When is the device idle?
  idle:
    verb: gaps
    expect:
      - max(duration) < 1ms
`;

/** Returns a trace of 200 kernels that start 100 µs apart, but for a pause before the one named late. */
function kernels(pause: number): string {
  const traceEvents = Array.from({ length: 200 }, (_, i) =>
    traceEvent("kernel", i === 100 ? "late" : `kernel_${String(i)}`, 7, 1000 + 100 * i + (i >= 100 ? pause : 0), 90),
  );
  return JSON.stringify({ traceEvents });
}

describe("the results panel", () => {
  const code = new Workbench(
    "../shared/traces/captured/transformer.pt.trace.json.gz",
    "../shared/traces/captured/model.py",
    "../shared/traces/captured/regression",
    "examples/plan",
  );
  code.write("perf.veloq.yaml", spec);
  code.write("kernels.json", kernels(5000));
  before(() => code.start());
  after(() => code.stop());

  const tab = (name: string): Locator => code.panel.locator("nav").getByRole("button", { name, exact: true });
  const plot = (): Plot => new Plot(code.panel.locator("main .timeline"));
  const current = (): Promise<void> => code.panel.locator(".stale:empty").waitFor({ state: "attached" });

  it("compares a folder that holds a before and an after", async () => {
    await code.runOn("regression", "New Query Spec");
    await code.page.getByRole("tab", { name: "Results: regression.veloq.yaml" }).waitFor();
    await code.panel.locator(".scope", { hasText: /trace \S*after.*baseline \S*before.*per step/ }).first().waitFor();
    await code.panel.locator(".bars .change", { hasText: "▲" }).first().waitFor();
  });

  it("stays on a plan's memory while what limits it is edited, and marks the tab", async () => {
    await code.open("plan/qwen3.veloq-plan.yaml");
    await code.page.getByRole("tab", { name: "Results: qwen3.veloq-plan.yaml" }).waitFor();
    await tab("memory").click();
    await code.panel.locator("nav button.current", { hasText: "memory" }).waitFor();
    await code.open("plan/qwen3.veloq-plan.yaml", 25);
    await code.actOn("1GiB", (word) => word.dblclick(), code.page.locator(".statusbar-item", { hasText: /Ln 25,.*\(4 selected\)/ }));
    await code.page.keyboard.type("23GiB");
    await code.panel.locator("nav button.current", { hasText: "✗ memory" }).waitFor();
  });

  it("zooms a timeline, selects an event and opens its source", async () => {
    await code.open("perf.veloq.yaml", 6);
    await code.run("VeloQ: Show Results");
    const whole = await plot().shows((from, to) => to > from);
    await plot().canvas.press("w");
    await plot().shows((from, to) => to - from < 0.7 * (whole.to - whole.from));
    await plot().find("aten::bmm");
    await plot().selection.filter({ hasText: /aten::bmm.*model\.py/ }).waitFor();
    await plot().canvas.press("Enter");
    await code.sees(/def forward\(self, x\)/);
    await code.panel.locator(".event-details", { hasText: "Input Dims" }).waitFor();
  });

  it("fetches merged events when they are zoomed into, and a click shows one's details", async () => {
    await tab("coarse").click();
    await plot().figure.getByText("Short events are merged here").waitFor();
    await plot().canvas.hover({ position: await plot().at(2 * ms) });
    await code.page.mouse.wheel(0, -800);
    await plot().shows((from, to) => to - from < 4 * ms && from < 2 * ms && 2.1 * ms < to);
    await plot().figure.locator(".notice:empty").waitFor({ state: "attached" });
    await plot().canvas.click({ position: await plot().at(2.05 * ms) });
    await plot().selection.filter({ hasText: /^kernel_2090\.0 µs/ }).waitFor();
    await code.panel.getByText("Details of kernel:20").waitFor();
  });

  it("exports a timeline for Perfetto", async () => {
    await code.panel.getByRole("button", { name: "Export Perfetto" }).click();
    await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await eventually(() => {
      const { traceEvents } = JSON.parse(readFileSync(path.join(code.workspace, "coarse.perfetto.json"), "utf8")) as { traceEvents: { args?: { count?: number } }[] };
      assert.equal(traceEvents.map(({ args }) => args?.count ?? 0).reduce((a, b) => a + b), 200);
    });
  });

  it("follows the cursor onto a query's comment, and shows a gap on a timeline", async () => {
    await code.open("perf.veloq.yaml", 12);
    await code.panel.locator(".budgets", { hasText: "✗ max(duration) < 1ms 5.01 ms" }).waitFor();
    await code.panel.locator("tbody tr", { hasText: "late" }).first().locator(".on-timeline").click();
    await new Plot(code.panel.locator("aside .timeline")).selection.filter({ hasText: "5.01 msfrom 9.990 ms to 15.000 ms" }).waitFor();
  });

  it("follows a closed spec whose trace is replaced", async () => {
    await code.open("model.py");
    await code.page.getByRole("tab", { name: /^perf\.veloq\.yaml/ }).click({ button: "middle" });
    await tab("✗ idle").waitFor();
    code.write("kernels.json", kernels(0));
    await code.panel.locator(".budgets", { hasText: "✓ max(duration) < 1ms 10.0 µs" }).waitFor();
    await code.panel.locator("aside").waitFor({ state: "hidden" }); // Its gap is gone.
    await current();
  });

  it("comes back after a restart of the server", async () => {
    await code.run("VeloQ: Restart Server");
    code.write("kernels.json", kernels(2000));
    await code.panel.locator(".budgets", { hasText: "2.01 ms" }).waitFor();
  });

  it("comes back after a reload of the window", async () => {
    await code.run("Developer: Reload Window");
    code.write("kernels.json", kernels(3000));
    await eventually(() => code.panel.locator(".budgets", { hasText: "3.01 ms" }).waitFor());
  });

  it("says that its spec has been deleted", async () => {
    rmSync(path.join(code.workspace, "perf.veloq.yaml"));
    await code.panel.getByText(/perf\.veloq\.yaml.*deleted or moved/).waitFor();
  });
});
