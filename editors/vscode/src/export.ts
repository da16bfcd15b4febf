import * as path from "node:path";
import * as vscode from "vscode";
import { renderRequest } from "./protocol";
import type { Server } from "./server";

/** Saves a query's rows where the user chooses. Without a query, it asks which. */
export async function exportCsv(server: Server, document: vscode.TextDocument, query?: string): Promise<void> {
  query ??= await pickQuery(server, document);
  if (query !== undefined) await save(server, document, "csv", query.replace(/[^\w.-]+/g, "-"), query);
}

/** Saves all of a document's answers as one page, where the user chooses. */
export async function exportReport(server: Server, document: vscode.TextDocument): Promise<void> {
  if (!(await server.answers(document)).done) throw new Error("Some queries are still running. Export the report when they have answers.");
  await save(server, document, "html", path.parse(document.fileName).name);
}

async function pickQuery(server: Server, document: vscode.TextDocument): Promise<string | undefined> {
  const items = (await server.answers(document)).answers.map(({ name, headline }) => ({ label: name, description: headline }));
  if (items.length === 0) throw new Error("This document has no answers to export.");
  return (await vscode.window.showQuickPick(items, { title: "Export which result?" }))?.label;
}

async function save(server: Server, document: vscode.TextDocument, format: "csv" | "html", stem: string, query?: string): Promise<void> {
  const client = await server.ready();
  const { content } = await client.sendRequest(renderRequest, { uri: document.uri.toString(), query, format });
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(document.uri, "..", `${stem}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(content));
}
