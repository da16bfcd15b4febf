// The packaged extension in a real VS Code, on a real trace. The expected figures are the profiler's own totals.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { after, before, describe } from "node:test";
import type { Locator } from "playwright-core";
import { eventually, program } from "./browser";
import { inSequence, Workbench } from "./workbench";

const inputs = [
  "editors/testdata/perf.veloq.yaml",
  "examples/candle/after.jsonl",
  "../shared/traces/captured/transformer.pt.trace.json.gz",
  "../shared/traces/captured/model.py",
  "../shared/spec/plan-example.veloq-plan.yaml",
  "../shared/spec/cuda.veloq-catalog.yaml",
];

const it = inSequence();

describe("in a trusted workspace", () => {
  const code = new Workbench(...inputs);
  code.write("kineto.json", '{"traceEvents": [{"name": "kept from the server", "case_id": 1}]}');
  code.write("huge.jsonl", '{"schema": "candle-graph/trace/10", "name": "kept from the server"}' + `\n${"x".repeat(1 << 10)}`.repeat(33 << 10));
  const markup = "</main><img src=x>[a](command:b)";
  code.write("markup.json", JSON.stringify({ traceEvents: [{ ph: "X", cat: "cpu_op", name: markup, pid: 1, tid: 1, ts: 0, dur: 5 }] }));
  code.write("markup.veloq.yaml", "traces: {run: markup.json}\nqueries:\n");
  code.configure({});
  before(() => code.start());
  after(() => code.stop());

  /** Types over the last characters of a line of the spec. */
  async function retype(line: number, erased: number, text: string): Promise<void> {
    await code.open("perf.veloq.yaml", line);
    await code.page.keyboard.press("End");
    for (let i = 0; i < erased; i++) await code.page.keyboard.press("Backspace");
    await code.page.keyboard.type(text);
    await code.page.keyboard.press("Escape");
  }

  it("shows an answer, which follows the typing", async () => {
    await code.open("perf.veloq.yaml");
    await code.sees(/matmuls:.*58\.0 ms/);
    await retype(8, 2, "bmm");
    await code.sees(/matmuls:.*8\.2[46] ms/);
  });

  it("applies a quick-fix", async () => {
    await code.page.locator(".squiggly-error").first().waitFor();
    const askForFixes = async (word: Locator): Promise<void> => {
      await word.click();
      await code.page.keyboard.press("Control+.");
    };
    await code.actOn("anotation", askForFixes, code.page.locator(".action-widget .monaco-list-row", { hasText: "annotation" }).first());
    await code.page.keyboard.press("Enter");
    await code.sees(/type: annotation/);
    await code.page.locator(".squiggly-error").first().waitFor({ state: "detached" });
  });

  it("has the table in a hover", async () => {
    await code.actOn("matmuls", (word) => word.hover(), code.page.locator(".monaco-hover tr", { hasText: /aten::bmm.*48.*8\.2[46]\u00a0ms/s }));
  });

  it("opens the panel from a lens, and follows the typing and the cursor", async () => {
    await code.page.keyboard.press("Escape");
    await code.clickLens("matmuls");
    await code.panel.locator("section", { hasText: /matmuls.*aten::bmm/s }).waitFor();
    await retype(8, 3, "addmm");
    await code.panel.locator("section", { hasText: /aten::addmm.*32/s }).waitFor();
    await code.open("perf.veloq.yaml", 13);
    await code.panel.locator(".flame .frame").nth(1).waitFor();
  });

  it("zooms the flame graph, and applies no style or script but its own", async () => {
    const frame = code.panel.locator('.frame:not(.narrow):not([data-x="0"])').first();
    await frame.click();
    assert.deepEqual([await frame.getAttribute("x"), await frame.getAttribute("width")], ["0%", "100%"]);
    const ran = await code.panel.locator("body").evaluate(
      `document.body.appendChild(Object.assign(document.createElement("script"), { text: "window.ran = true" })), window.ran`,
    );
    assert.equal(ran, undefined);
  });

  it("sorts a table by a heading", async () => {
    await code.panel.getByRole("button", { name: "typo" }).click();
    const counts = code.panel.getByRole("button", { name: "count" });
    await code.panel.locator("section", { hasText: "attention_scores" }).locator("h2", { hasText: "typo" }).waitFor();
    await counts.click();
    // It runs in each of two blocks, and every other annotation once a step.
    assert.match(await code.panel.locator("tbody tr").first().innerText(), /attention_scores/);
    await counts.click();
    assert.match(await code.panel.locator("tbody tr").last().innerText(), /attention_scores/);
  });

  it("exports a result as CSV", async () => {
    await code.panel.getByRole("button", { name: "Export CSV" }).click();
    await code.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await eventually(() => {
      assert.match(readFileSync(path.join(code.workspace, "typo.csv"), "utf8"), /attention_scores.*\b8\b/);
    });
  });

  it("drills into a row", async () => {
    await code.panel.locator("tbody tr", { hasText: "attention_scores" }).click();
    await code.sees(/(name|under): .*attention_scores/);
  });

  it("opens a row's source, which has hints", async () => {
    await code.panel.getByRole("button", { name: "functions" }).click();
    await code.panel.locator("tbody tr, dl", { hasText: "model.py(77)" }).first().click();
    await code.sees(/def forward\(self, ids\):.*11\.8 ms/); // 47.3 ms in four steps.
  });

  it("resolves a plan, and draws its memory", async () => {
    await code.open("plan-example.veloq-plan.yaml", 76);
    await code.sees(/feed_forward.*fused/);
    await code.panel.getByRole("button", { name: "memory" }).click();
    await code.panel.locator(".bars .row", { hasText: /15\.2 GiB.*✓ 7\.83 GiB free/ }).waitFor();
  });

  it("writes a spec for a trace in the explorer", async () => {
    await code.runOn("transformer.pt.trace.json.gz", "New Query Spec");
    await code.page.getByRole("tab", { name: "Results: transformer.veloq.yaml" }).waitFor();
    await code.panel.locator("section", { hasText: "aten::mm" }).locator(".cell-bar").first().waitFor();
  });

  it("completes a snippet, and shows markup in a name as text", async () => {
    await code.open("markup.veloq.yaml", 3);
    await code.page.keyboard.type("  query-op");
    await code.page.keyboard.press("Escape");
    await code.page.keyboard.press("Control+Space");
    await code.page.locator(".suggest-widget .monaco-list-row", { hasText: "query-operators" }).click();
    await code.sees(/hot-operators:.*5\.00 µs/);
    await code.page.keyboard.press("Escape");
    await code.panel.locator("td", { hasText: markup }).waitFor();
    await code.actOn("hot-operators", (word) => word.hover(), code.page.locator(".monaco-hover td", { hasText: markup }));
  });

  it("keeps the panel working after its spec is closed", async () => {
    await code.page.keyboard.press("Control+S");
    await code.page.locator(".tab.dirty", { hasText: "markup" }).waitFor({ state: "detached" });
    await code.open("model.py");
    await code.page.getByRole("tab", { name: /^markup\.veloq\.yaml/ }).click({ button: "middle" });
    await code.panel.locator("td", { hasText: markup }).click();
    await code.sees(/verb: search/);
  });

  it("says once that the server is missing", async () => {
    code.configure({ "veloq.serverPath": "/no/such/program" });
    await code.page.getByText("VeloQ stopped").waitFor();
    await code.notifications.filter({ hasText: /Cannot run \/no\/such\/program/ }).waitFor();
    assert.equal(await code.notifications.count(), 1);
    await code.run("Notifications: Clear All Notifications");
  });

  it("sends evidence to the server, and no trace", async () => {
    // This stand-in keeps the server's input and its process id.
    const script = `#!/bin/bash\necho $$ >"$0.pid"\nexec "${program}" "$@" < <(tee -a "$0.input")\n`;
    const server = code.write("../server", script, 0o755);
    code.configure({ "veloq.serverPath": server });
    for (const file of ["kineto.json", "huge.jsonl", "after.jsonl"]) await code.open(file);
    const input = await eventually(() => {
      const input = readFileSync(`${server}.input`, "utf8");
      assert.match(input, /after\.jsonl/);
      return input;
    });
    assert.doesNotMatch(input, /kept from the server|kineto\.json|huge\.jsonl/);
  });

  it("says once that the server crashed, and restarts it", async () => {
    process.kill(Number(readFileSync(path.join(code.home, "server.pid"), "utf8")), "SIGKILL");
    await code.notifications.filter({ hasText: "The server stopped" }).waitFor();
    await retype(8, 5, "mm");
    await code.run("Notifications: Show Notifications");
    await code.notifications.first().waitFor();
    assert.equal(await code.notifications.filter({ hasText: /VeloQ|server|request/i }).count(), 1);
    await code.run("VeloQ: Restart Server");
    await code.sees(/matmuls:.*58\.0 ms/);
  });
});

describe("in an untrusted workspace", () => {
  const code = new Workbench(...inputs);
  before(() => code.start({ trusted: false }));
  after(() => code.stop());
  code.configure({ "veloq.serverPath": "/no/such/program" });

  it("checks the text with the bundled server, and runs no query", async () => {
    await code.open("perf.veloq.yaml");
    await code.page.getByText("VeloQ: text checks only").waitFor();
    await code.page.keyboard.type("colour: red\n");
    await code.page.locator(".squiggly-error").first().waitFor();
    await code.run("VeloQ: Show Results");
    await code.panel.getByText("Trust this workspace").waitFor();
    assert.doesNotMatch(await code.text(), /\d ms/);
  });
});
