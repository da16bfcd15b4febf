// Where the rows and the events of the results panel lead.
import * as vscode from "vscode";
import type { Location, WorkspaceEdit } from "vscode-languageclient";
import type { Call, Calls } from "./messages";
import { openEventRequest, openRowRequest, timelineRequest } from "./protocol";
import type { Server } from "./server";

/** Does what the webview asked for, and returns its reply. */
export async function answerCall(server: Server, document: vscode.TextDocument, call: Call): Promise<Calls[keyof Calls]["reply"]> {
  const client = await server.ready();
  const uri = document.uri.toString();
  switch (call.method) {
    case "openRow":
      return !(await openRow(server, document, call.params));
    case "timeline":
      return client.sendRequest(timelineRequest, { uri, ...call.params });
    case "openEvent": {
      const { location, content } = await client.sendRequest(openEventRequest, { uri, ...call.params });
      // The timeline keeps the focus, so that its keys go on working.
      if (location) await reveal(server, document, location, true);
      return content;
    }
  }
}

/** Adds a query whose timeline shows a row. */
export async function addTimeline(server: Server, document: vscode.TextDocument, { query, row }: { query: string; row: number }): Promise<void> {
  const client = await server.ready();
  const { version } = document;
  const { timelineEdit } = (await client.sendRequest(openRowRequest, { uri: document.uri.toString(), query, row })) ?? {};
  if (timelineEdit) await addQuery(server, document, version, timelineEdit);
  else vscode.window.setStatusBarMessage("VeloQ: the spec has this query already", 4000);
}

/**
 * Opens the source code of a result's row. If it has none, or with drill, goes to a query that looks closer at it,
 * which it adds if need be. It reports whether it did either.
 */
async function openRow(server: Server, document: vscode.TextDocument, { query, row, drill }: Calls["openRow"]["params"]): Promise<boolean> {
  const client = await server.ready();
  const { version } = document;
  const { location, edit, drilled } = (await client.sendRequest(openRowRequest, { uri: document.uri.toString(), query, row })) ?? {};
  if (location && !(drill && (edit ?? drilled))) await reveal(server, document, location);
  else if (drilled) await reveal(server, document, drilled);
  else if (edit) await addQuery(server, document, version, edit);
  else return false;
  return true;
}

async function reveal(server: Server, beside: vscode.TextDocument, { uri, range }: Location, preserveFocus = false): Promise<void> {
  const convert = (await server.ready()).protocol2CodeConverter;
  await vscode.window.showTextDocument(convert.asUri(uri), { viewColumn: columnOf(beside), selection: convert.asRange(range), preserveFocus });
}

async function addQuery(server: Server, document: vscode.TextDocument, version: number, edit: WorkspaceEdit): Promise<void> {
  const change = await (await server.ready()).protocol2CodeConverter.asWorkspaceEdit(edit);
  if (document.version !== version || !(await vscode.workspace.applyEdit(change))) return;
  // The cursor goes into the new query, and the panel follows it there.
  const added = change.get(document.uri).at(-1);
  if (!added) return;
  const end = document.positionAt(document.offsetAt(added.range.start) + added.newText.trimEnd().length);
  await vscode.window.showTextDocument(document, { viewColumn: columnOf(document), selection: new vscode.Range(end, end) });
}

/** Returns the editor column of a document. Without one, it is a column in which the document would not hide the panel. */
function columnOf(document: vscode.TextDocument): vscode.ViewColumn {
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.viewColumn;
  const free = vscode.window.tabGroups.all.find(({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview));
  return shown ?? free?.viewColumn ?? vscode.ViewColumn.Beside;
}
