// The entry point: wires the server, the results panel and the commands to VS Code.
import * as vscode from "vscode";
import { kindOf, specGlob } from "./documents";
import { describe } from "./errors";
import { exportCsv, exportReport } from "./export";
import { Results } from "./panel";
import { Server } from "./server";
import { writeStarter } from "./starter";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server());
  const results = new Results(server, vscode.Uri.joinPath(context.extensionUri, "dist"));
  const reconfigure = (): void => {
    if (server.state !== "idle") void server.restart();
  };
  const subject = (): vscode.TextDocument => results.focused?.document ?? activeEditor().document;

  context.subscriptions.push(
    server.log,
    results,
    showStatus(server),
    startOnDemand(server),
    vscode.workspace.onDidGrantWorkspaceTrust(reconfigure),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("veloq")) reconfigure();
    }),

    // A code lens passes its document and query; the editor's title button passes its document and group.
    command("veloq.showResults", async (uri?: string | vscode.Uri, query?: unknown) => {
      if (typeof uri === "string" && typeof query === "string") {
        results.show(await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)), { query });
      } else if (!results.focused) {
        const { document, selection } = activeEditor();
        results.show(document, { line: selection.active.line });
      }
    }),
    command("veloq.newSpec", async (trace?: vscode.Uri) => {
      const spec = await writeStarter(trace);
      if (spec) results.show((await vscode.window.showTextDocument(spec, { preview: false, viewColumn: vscode.ViewColumn.One })).document);
    }),
    command("veloq.exportCsv", () => exportCsv(server, subject(), results.focused?.query)),
    command("veloq.exportReport", () => exportReport(server, subject())),
    command("veloq.restart", () => server.restart()),
    command("veloq.showLog", () => {
      server.log.show();
    }),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Starts the server for the first document that needs it. A Python file needs it only near a spec. */
function startOnDemand(server: Server): vscode.Disposable {
  let searched = false;
  const consider = async (document: vscode.TextDocument): Promise<void> => {
    const kind = kindOf(document);
    if (kind === undefined || server.state !== "idle") return;
    if (kind === "python") {
      if (searched) return;
      searched = true;
      if ((await vscode.workspace.findFiles(specGlob, "**/node_modules", 1)).length === 0) return;
    }
    server.start();
  };
  for (const document of vscode.workspace.textDocuments) void consider(document);
  return vscode.workspace.onDidOpenTextDocument(consider);
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  const kind = editor && kindOf(editor.document);
  if (!editor || (kind !== "spec" && kind !== "evidence")) throw new Error("Open a query spec, a plan or an evidence file first.");
  return editor;
}

/** Registers a command whose failure is one message. */
function command(name: string, run: (...args: never[]) => Promise<void> | void): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (...args: never[]) => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showErrorMessage(`VeloQ: ${describe(error)}`);
    }
  });
}
