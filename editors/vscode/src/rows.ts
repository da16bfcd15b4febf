import * as vscode from "vscode";
import { openRowRequest } from "./protocol";
import type { Server } from "./server";

/** Opens the source code of a result's row. If it has none, or with drill, adds a query that looks closer at it. */
export async function openRow(
  server: Server,
  document: vscode.TextDocument,
  { query, row, drill }: { query: string; row: number; drill: boolean },
): Promise<void> {
  const client = await server.ready();
  const { version } = document;
  const { location, edit } = (await client.sendRequest(openRowRequest, { uri: document.uri.toString(), query, row })) ?? {};
  const convert = client.protocol2CodeConverter;
  const viewColumn = vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.viewColumn ?? vscode.ViewColumn.One;

  if (location && !(drill && edit)) {
    await vscode.window.showTextDocument(convert.asUri(location.uri), { viewColumn, selection: convert.asRange(location.range) });
  } else if (edit) {
    const change = await convert.asWorkspaceEdit(edit);
    if (document.version !== version || !(await vscode.workspace.applyEdit(change))) return;
    // The cursor goes into the new query, and the panel follows it there.
    const added = change.get(document.uri).at(-1);
    if (!added) return;
    const end = document.positionAt(document.offsetAt(added.range.start) + added.newText.trimEnd().length);
    await vscode.window.showTextDocument(document, { viewColumn, selection: new vscode.Range(end, end) });
  } else {
    vscode.window.setStatusBarMessage("VeloQ: this row has no source and no closer view", 4000);
  }
}
