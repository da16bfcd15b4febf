// A real VS Code with the packaged extension: code-server on loopback, driven through Chromium.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { it } from "node:test";
import type { Browser, FrameLocator, Locator, Page } from "playwright-core";
import { eventually, launchBrowser, patience, root, vsix } from "./browser";

const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.editor.enablePreview": false,
  "workbench.editorLargeFileConfirmation": 1024,
  "workbench.editor.autoLockGroups": { "mainThreadWebview-veloq.results": true }, // So that no file opens over the panel.
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
};

/** For a step that is tried again if it fails. */
const briefly = { timeout: 10_000 };

/** Returns a function that declares tests of which each goes on where the last one ended. After a failure the rest would only wait in vain, so they are skipped. */
export function inSequence(): (name: string, run: () => Promise<void>) => void {
  let failed = false;
  return (name, run) => {
    void it(name, async (context) => {
      if (failed) {
        context.skip("an earlier test failed");
        return;
      }
      failed = true;
      await run();
      failed = false;
    });
  };
}

export class Workbench {
  /** Holds the workspace, and everything else that the editor and the server write. */
  readonly home = mkdtempSync(path.join(tmpdir(), "veloq-"));
  readonly workspace = path.join(this.home, "perf");
  page!: Page;
  private server?: ChildProcess;
  private browser?: Browser;

  /** The workspace gets a copy of each of these files and folders, which are named from the repository's root. */
  constructor(...inputs: string[]) {
    for (const input of inputs) cpSync(path.join(root, input), path.join(this.workspace, path.basename(input)), { recursive: true });
  }

  write(file: string, text: string, mode?: number): string {
    const target = path.resolve(this.workspace, file);
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, text, { mode });
    return target;
  }

  /** Replaces the workspace's settings. */
  configure(settings: object): void {
    this.write(".vscode/settings.json", JSON.stringify(settings));
  }

  async start({ settings = {}, trusted = true, width = 1440, height = 900, scale = 1 } = {}): Promise<void> {
    this.write("../user/User/settings.json", JSON.stringify({ ...quietSettings, ...settings }));
    const common = ["--config", "config.yaml", "--user-data-dir", path.join(this.home, "user"), "--extensions-dir", path.join(this.home, "extensions")];
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: this.home, VELOQ_CACHE_DIR: path.join(this.home, "cache") };
    execFileSync("code-server", [...common, "--install-extension", vsix()], { cwd: this.home, env, stdio: "pipe" });

    const flags = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
    if (trusted) flags.push("--disable-workspace-trust");
    const server = (this.server = spawn("code-server", [...common, ...flags], { cwd: this.home, env, detached: true }));
    let log = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log += String(chunk)));
    this.browser = await launchBrowser();
    const address = await eventually(() => /listening on (http:\S+)/.exec(log)?.[1] ?? assert.fail(log));

    this.page = await this.browser.newPage({ viewport: { width, height }, deviceScaleFactor: scale });
    this.page.setDefaultTimeout(patience);
    await this.page.goto(`${address}?folder=${this.workspace}`);
    await this.page.getByRole("treeitem").first().waitFor();
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Opens a file of the workspace, with the cursor on a line. */
  async open(file: string, line = 1): Promise<void> {
    // The panel reports a click on it late, and then takes the focus back.
    await eventually(async () => {
      await this.pick(`${file}:${String(line)}`, path.basename(file));
      await this.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`).waitFor(briefly);
    });
  }

  run(command: string): Promise<void> {
    return eventually(() => this.pick(`>${command}`, command));
  }

  /** Runs a command of the explorer's context menu on a file or folder. */
  async runOn(name: string, command: string): Promise<void> {
    // A menu that opens before the extension has been read lacks its commands.
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.getByRole("treeitem", { name }).click({ ...briefly, button: "right" });
      await this.page.getByRole("menuitem", { name: command }).hover({ timeout: 2_000 });
    });
    await this.page.keyboard.press("Enter");
  }

  /** Clicks the code lens above the line that has a text. Lenses are drawn one by one, and in no order, so only its place tells which it is. */
  clickLens(text: string): Promise<void> {
    return eventually(async () => {
      const line = (await this.word(text).boundingBox(briefly)) ?? assert.fail(`No line shows ${text}.`);
      for (const lens of await this.page.locator(".codelens-decoration a").elementHandles()) {
        const box = await lens.boundingBox();
        if (box && box.y < line.y && line.y - box.y < 2 * line.height) return lens.click(briefly);
      }
      assert.fail(`There is no lens above ${text}.`);
    });
  }

  /** Does something to a word in an editor until the outcome appears. A lens or a hint that comes late moves the word, or closes its hover. */
  actOn(text: string, act: (word: Locator) => Promise<void>, outcome: Locator): Promise<void> {
    return eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.mouse.move(0, 0);
      await act(this.word(text));
      await outcome.waitFor(briefly);
    });
  }

  /** The lines of the visible editors, with their inlay hints. */
  async text(): Promise<string> {
    return (await this.page.locator(".editor-instance .view-line").allTextContents()).join("\n").replaceAll("\u00a0", " ");
  }

  /** Waits until the editors show a pattern. */
  sees(pattern: RegExp): Promise<void> {
    return eventually(async () => {
      assert.match(await this.text(), pattern);
    });
  }

  get panel(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  get notifications(): Locator {
    return this.page.locator(".notification-list-item-message:visible");
  }

  /** Returns the piece of an editor's line, or of an inlay hint, that has a text. */
  private word(text: string): Locator {
    return this.page.locator(".editor-instance .view-line span span", { hasText: text }).first();
  }

  private async pick(typed: string, label: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    if (!(await input.isVisible())) await this.page.locator(".command-center-center").click(briefly);
    await input.fill("", briefly); // The same text again would not search again.
    await input.fill(typed, briefly);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click(briefly);
  }
}
