import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { runProgram } from "./program";

/**
 * Writes a starter spec beside a trace, or a plan manifest beside a model's config.json, and returns it.
 * Without a trace it asks for one. It returns nothing if the user cancels.
 */
export async function writeStarter(trace?: vscode.Uri): Promise<vscode.Uri | undefined> {
  if (!vscode.workspace.isTrusted) throw new Error("Trust this workspace to read its traces.");
  trace ??= (await vscode.window.showOpenDialog({ title: "Choose a trace", openLabel: "New Query Spec" }))?.[0];
  if (!trace) return undefined;
  const { fsPath } = trace;
  const spec = freeName(fsPath, vscode.workspace.getWorkspaceFolder(trace)?.uri.fsPath === fsPath);

  const options = { location: vscode.ProgressLocation.Notification, title: "VeloQ: reading the trace", cancellable: true };
  return vscode.window.withProgress(options, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => {
      abort.abort();
    });
    try {
      const dir = path.dirname(spec);
      await runProgram(["init", "-o", spec, "--", path.relative(dir, fsPath) || "."], abort.signal, dir);
      return vscode.Uri.file(spec);
    } catch (error) {
      if (token.isCancellationRequested) return undefined;
      throw error;
    }
  });
}

/** Returns an unused path beside a trace, or inside it if beside is out of the workspace. */
function freeName(trace: string, inside: boolean): string {
  const name = path.basename(trace);
  const [stem, extension] =
    name === "config.json" ? ["model", ".veloq-plan.yaml"] : [name.replace(/(\.pt)?(\.trace)?(\.(jsonl?|sqlite|nsys-rep|qdrep))?(\.gz)?$/i, ""), ".veloq.yaml"];
  for (let n = 1; ; n++) {
    const spec = path.join(inside ? trace : path.dirname(trace), stem + (n > 1 ? `-${String(n)}` : "") + extension);
    if (!existsSync(spec)) return spec;
  }
}
