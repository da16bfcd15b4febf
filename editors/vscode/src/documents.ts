// Decides which documents the server may see. The rules are shared with the Neovim plugin.
import * as vscode from "vscode";
import type { DidChangeTextDocumentParams, MessageSignature, Middleware, TextDocumentFilter } from "vscode-languageclient";
import rules from "../../nvim/documents.json";

export const specGlob = `**/*{${rules.extensions.join(",")}}`;

export const documentSelector: TextDocumentFilter[] = [specGlob, "**/*.{json,jsonl,py}"].map((pattern) => ({
  scheme: "file",
  pattern,
}));

export type DocumentKind = "spec" | "evidence" | "python";

/** Tells a document's kind from its name, size and first characters, without copying its text. */
export function kindOf(document: vscode.TextDocument): DocumentKind | undefined {
  const { scheme, path } = document.uri;
  if (scheme !== "file" || document.offsetAt(new vscode.Position(document.lineCount, 0)) > rules.maxBytes) return undefined;
  if (rules.extensions.some((extension) => path.endsWith(extension))) return "spec";
  if (path.endsWith(".py")) return "python";
  if (!/\.jsonl?$/.test(path)) return undefined;
  const head = document.getText(new vscode.Range(new vscode.Position(0, 0), document.positionAt(rules.headBytes)));
  return !head.includes(rules.traceMark) && rules.evidenceMarks.some((mark) => head.includes(mark)) ? "evidence" : undefined;
}

/**
 * Returns middleware that keeps every message about a document of no known kind from the server.
 * An edit that gives a document a kind opens it there, and one that takes its kind away closes it.
 */
export function documentGate(): Middleware {
  const openedAt = new Map<string, number>(); // The version at which the server was given each URI.
  return {
    sendRequest(type, params, token, next) {
      const uri = uriOf(params);
      return uri === undefined || openedAt.has(uri) ? next(type, params, token) : Promise.resolve(null as never);
    },
    async sendNotification(type, next, params) {
      const uri = uriOf(params);
      if (uri === undefined) return next(type, params);
      const send = next as (method: string, params: unknown) => Promise<void>;
      const method = methodOf(type);
      const document = vscode.workspace.textDocuments.find((d) => d.uri.toString() === uri);
      const opened = openedAt.get(uri);

      if (method === "textDocument/didClose" || !document || !kindOf(document)) {
        if (openedAt.delete(uri)) await send("textDocument/didClose", { textDocument: { uri } });
      } else if (opened === undefined) {
        const { languageId, version } = document;
        openedAt.set(uri, version);
        await send("textDocument/didOpen", { textDocument: { uri, languageId, version, text: document.getText() } });
      } else if (method !== "textDocument/didChange" || (params as DidChangeTextDocumentParams).textDocument.version > opened) {
        await next(type, params);
      }
    },
  };
}

function uriOf(params: unknown): string | undefined {
  return (params as { textDocument?: { uri?: string } } | undefined)?.textDocument?.uri;
}

function methodOf(type: string | MessageSignature): string {
  return typeof type === "string" ? type : type.method;
}
