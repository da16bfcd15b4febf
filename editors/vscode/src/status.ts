import * as vscode from "vscode";
import { kindOf } from "./documents";
import type { Server } from "./server";

/** Shows in the status bar how the server is doing, while one of its own documents is being edited. */
export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("veloq.status", vscode.StatusBarAlignment.Right);
  item.name = "VeloQ";
  const update = (): void => {
    const document = vscode.window.activeTextEditor?.document;
    const kind = document && kindOf(document);
    if (kind !== "spec" && kind !== "evidence") {
      item.hide();
      return;
    }
    [item.text, item.tooltip, item.command] = appearance(server);
    item.backgroundColor = server.state === "failed" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    item.show();
  };
  update();
  return vscode.Disposable.from(item, server.onDidChangeState(update), vscode.window.onDidChangeActiveTextEditor(update));
}

function appearance(server: Server): [text: string, tooltip: string, command: string] {
  if (server.state === "failed") return ["$(error) VeloQ stopped", "Restart the server", "veloq.restart"];
  if (server.state !== "running") return ["$(loading~spin) VeloQ", "The server is starting", "veloq.showLog"];
  if (!vscode.workspace.isTrusted) {
    return ["$(shield) VeloQ: text checks only", "Trust this workspace to run its queries", "workbench.trust.manage"];
  }
  return ["$(graph) VeloQ", `Show results (${server.version})`, "veloq.showResults"];
}
