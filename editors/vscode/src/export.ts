import * as path from "node:path";
import * as vscode from "vscode";
import { describe } from "./errors";
import type { ExportFormat } from "./messages";
import { renderRequest } from "./protocol";
import type { Server } from "./server";

const files: Record<ExportFormat, { kind: string; extension: string }> = {
  html: { kind: "HTML", extension: "html" },
  "flat-csv": { kind: "CSV", extension: "csv" },
  perfetto: { kind: "Perfetto trace", extension: "perfetto.json" },
};

/** Saves the report of all a document's answers, or the rows of one query, where the user chooses. Without a query, it asks which. */
export async function exportAs(server: Server, document: vscode.TextDocument, format: ExportFormat, query?: string): Promise<void> {
  if (format === "html") {
    if (!(await server.answers(document)).done) throw new Error("Some queries are still running. Export the report when they have answers.");
    await save(server, document, format, path.parse(document.fileName).name);
    return;
  }
  query ??= await pickQuery(server, document, format === "perfetto");
  if (query !== undefined) await save(server, document, format, query.replace(/[^\w.-]+/g, "-"), query);
}

async function pickQuery(server: Server, document: vscode.TextDocument, onlyTimelines: boolean): Promise<string | undefined> {
  const answers = (await server.answers(document)).answers.filter(({ timeline }) => timeline || !onlyTimelines);
  if (answers.length === 0) throw new Error(onlyTimelines ? "This document has no query with the verb tracks." : "This document has no answers to export.");
  const items = answers.map(({ name, headline }) => ({ label: name, description: headline }));
  return (await vscode.window.showQuickPick(items, { title: "Export which result?" }))?.label;
}

async function save(server: Server, document: vscode.TextDocument, format: ExportFormat, stem: string, query?: string): Promise<void> {
  const client = await server.ready();
  const { content, warnings = [] } = await client.sendRequest(renderRequest, { uri: document.uri.toString(), query, format });
  const { kind, extension } = files[format];
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(document.uri, "..", `${stem}.${extension}`),
    filters: { [kind]: [path.extname(`file.${extension}`).slice(1)] },
  });
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(content));
  // The file has no place for these.
  if (warnings.length > 0) void vscode.window.showWarningMessage(`VeloQ: about ${path.basename(target.path)}: ${describe(warnings.join("; "))}`);
}
