// A self-contained report in Chromium, for the timeline's tests and its benchmark.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { launchBrowser, patience, program } from "./browser";

export class Report {
  private readonly home = mkdtempSync(path.join(tmpdir(), "veloq-"));
  private browser?: Browser;
  page!: Page;
  /** What the page threw or complained of, such as a script that its policy blocked. */
  readonly errors: string[] = [];

  /** Opens the report of some queries, which ask a trace of some events. */
  async open(traceEvents: object[], queries: string, { width = 1440, height = 900, scale = 1 } = {}): Promise<void> {
    writeFileSync(path.join(this.home, "trace.json"), JSON.stringify({ traceEvents }));
    writeFileSync(path.join(this.home, "perf.veloq.yaml"), `traces: {run: trace.json}\nqueries:\n${queries}`);
    const env = { ...process.env, VELOQ_CACHE_DIR: path.join(this.home, "cache") };
    const html = execFileSync(program, ["run", "perf.veloq.yaml", "--format", "html"], { cwd: this.home, env, maxBuffer: 1 << 28 });
    const file = path.join(this.home, "report.html");
    writeFileSync(file, html);

    this.browser ??= await launchBrowser();
    this.page = await this.browser.newPage({ viewport: { width, height }, deviceScaleFactor: scale });
    this.page.setDefaultTimeout(patience);
    this.page.on("pageerror", (error) => this.errors.push(error.message));
    this.page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    await this.page.goto(pathToFileURL(file).href);
  }

  async close(): Promise<void> {
    await this.browser?.close();
    rmSync(this.home, { recursive: true, force: true });
  }
}

/** Returns an event of a Kineto trace. Its times are microseconds. Kernels are on the stream that has their thread's number. */
export function traceEvent(cat: string, name: string, tid: number, ts: number, dur: number, correlation?: number): object {
  return { ph: "X", cat, name, pid: 1, tid, ts, dur, args: { correlation, ...(cat === "kernel" && { device: 0, stream: tid }) } };
}
