import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { runProgram } from "./program";

/**
 * Writes a starter spec beside a trace, or a plan manifest beside a model's config.json or its folder, and returns it.
 * Without a trace it asks for one. It returns nothing if the user cancels.
 */
export async function writeStarter(trace?: vscode.Uri): Promise<vscode.Uri | undefined> {
  if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace to read its traces.");
  trace ??= (await vscode.window.showOpenDialog({ title: "Choose a trace", openLabel: "New Query Spec" }))?.[0];
  if (!trace) return undefined;
  const { fsPath } = trace;
  // What is beside a folder of the workspace is out of it, so that folder gets the spec inside.
  const dir = vscode.workspace.getWorkspaceFolder(trace)?.uri.fsPath === fsPath ? fsPath : path.dirname(fsPath);

  const options = { location: vscode.ProgressLocation.Notification, title: "VeloQ: reading the trace", cancellable: true };
  return vscode.window.withProgress(options, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => {
      abort.abort();
    });
    try {
      const text = await runProgram(["init", "-o", "-", "--", path.relative(dir, fsPath) || "."], abort.signal, dir);
      const spec = freeName(dir, path.basename(fsPath), text);
      await writeFile(spec, text + "\n", { flag: "wx" });
      return vscode.Uri.file(spec);
    } catch (error) {
      if (token.isCancellationRequested) return undefined;
      throw error;
    }
  });
}

/** Returns an unused path in dir for the starter of a named input. Only the starter's text tells a model's folder from a trace's. */
function freeName(dir: string, name: string, text: string): string {
  const stem = name === "config.json" ? "model" : name.replace(/(\.pt)?(\.trace)?(\.(jsonl?|sqlite|nsys-rep|qdrep))?(\.gz)?$/i, "");
  const extension = /^program:/m.test(text) ? ".veloq-plan.yaml" : ".veloq.yaml";
  for (let n = 1; ; n++) {
    const spec = path.join(dir, stem + (n > 1 ? `-${String(n)}` : "") + extension);
    if (!existsSync(spec)) return spec;
  }
}
