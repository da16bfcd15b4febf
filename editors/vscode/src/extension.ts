// The entry point: wires the server, the results panel and the commands to VS Code.
import * as vscode from "vscode";
import { kindOf, specGlob } from "./documents";
import { describe } from "./errors";
import { exportAs } from "./export";
import type { ExportFormat } from "./messages";
import { Results, viewType } from "./panel";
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
  const exporter = (format: ExportFormat) => async (): Promise<void> => {
    const { focused } = results;
    await exportAs(server, (await focused?.subject.open()) ?? activeEditor().document, format, focused?.query);
  };

  context.subscriptions.push(
    server.log,
    vscode.window.registerWebviewPanelSerializer(viewType, results),
    showStatus(server),
    startOnDemand(server),
    vscode.workspace.onDidGrantWorkspaceTrust(reconfigure),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("veloq")) reconfigure();
    }),

    // A code lens passes its document and query; the editor's title button passes its document and group.
    command("veloq.showResults", (uri?: string | vscode.Uri, query?: unknown) => {
      if (typeof uri === "string" && typeof query === "string") {
        results.show(vscode.Uri.parse(uri), { query });
      } else if (!results.focused) {
        const { document, selection } = activeEditor();
        results.show(document.uri, { line: selection.active.line });
      }
    }),
    command("veloq.newSpec", async (trace?: vscode.Uri) => {
      const spec = await writeStarter(trace);
      if (spec) results.show((await vscode.window.showTextDocument(spec, { preview: false, viewColumn: vscode.ViewColumn.One })).document.uri);
    }),
    command("veloq.exportCsv", exporter("flat-csv")),
    command("veloq.exportPerfetto", exporter("perfetto")),
    command("veloq.exportReport", exporter("html")),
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
