import { randomUUID } from "node:crypto";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { kindOf } from "./documents";
import { describe } from "./errors";
import { exportCsv, exportReport } from "./export";
import type { Action, View } from "./messages";
import { type Answer, answerAt, renderRequest } from "./protocol";
import { openRow } from "./rows";
import type { Server } from "./server";

const longestPause = 1500; // In milliseconds.

/** Results is the one panel that shows a document's answers. It follows the cursor and the server's evaluations. */
export class Results {
  private panel?: vscode.WebviewPanel;
  private document?: vscode.TextDocument;
  private query?: string; // Undefined shows every answer.
  private cursor?: number; // The line that chose the query, unless a click did.
  private answers: Answer[] = [];
  private shown?: View; // What the webview was last sent.
  private stale = false;
  private refreshing = false;

  constructor(
    private readonly server: Server,
    private readonly assets: vscode.Uri,
  ) {}

  /** What the panel shows, while it has the focus. */
  get focused(): { document: vscode.TextDocument; query?: string } | undefined {
    return this.panel?.active && this.document ? { document: this.document, query: this.query } : undefined;
  }

  /** Opens the panel on a query, or on the one at a line, or with neither on all. */
  show(document: vscode.TextDocument, at: { query?: string; line?: number } = {}): void {
    if (document !== this.document) this.answers = [];
    [this.document, this.query, this.cursor] = [document, at.query, at.line];
    if (this.panel) this.panel.reveal(undefined, true);
    else this.panel = this.create();
    void this.refresh();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "veloq.results",
      "Results",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, enableFindWidget: true, localResourceRoots: [this.assets] },
    );
    panel.webview.html = shell(panel.webview, this.assets);
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((action: Action) =>
        this.act(action).catch((error: unknown) => vscode.window.showErrorMessage(`VeloQ: ${describe(error)}`)),
      ),
      this.server.onDidChangeState(() => this.refresh()),
      this.server.onDidEvaluate((uri) => uri === this.document?.uri.toString() && this.refresh()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && editor.document !== this.document && this.follow(editor)),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.panel = undefined;
    });
    return panel;
  }

  private async follow({ document, selection }: vscode.TextEditor): Promise<void> {
    const switched = document !== this.document;
    if (switched && kindOf(document) !== "spec") return;
    if (switched) this.answers = [];
    [this.document, this.cursor] = [document, selection.active.line];
    if (switched || answerAt(this.answers, this.cursor)?.name !== this.query) await this.refresh();
  }

  private async act(action: Action): Promise<void> {
    // The panel outlives its document's editor, and the server answers only for open documents.
    if (this.document?.isClosed) this.document = await vscode.workspace.openTextDocument(this.document.uri);
    if (!this.document) return;
    switch (action.kind) {
      case "ready":
        this.shown = undefined;
        return this.refresh();
      case "select":
        [this.query, this.cursor] = [action.query, undefined];
        return this.refresh();
      case "export":
        return action.query === undefined ? exportReport(this.server, this.document) : exportCsv(this.server, this.document, action.query);
      case "open":
        return openRow(this.server, this.document, action);
    }
  }

  /** Brings the webview up to date. Calls that come meanwhile cost one more round, however many they are. */
  private async refresh(): Promise<void> {
    this.stale = true;
    if (this.refreshing) return;
    this.refreshing = true;
    while (this.stale && this.document && this.panel) {
      this.stale = false;
      const { panel, document } = this;
      panel.title = `Results: ${path.basename(document.fileName)}`;
      const started = performance.now();
      const view = await this.view(document).catch((error: unknown): View => ({ tabs: [], message: describe(error) }));
      if (panel !== this.panel) continue;
      if (isDeepStrictEqual(view, this.shown)) {
        // A page can be megabytes. Typing that leaves it as it was must not keep the server and the editor busy with it.
        await setTimeout(Math.min(2 * (performance.now() - started), longestPause));
      } else {
        void panel.webview.postMessage((this.shown = view));
      }
    }
    this.refreshing = false;
  }

  private async view(document: vscode.TextDocument): Promise<View> {
    if (!vscode.workspace.isTrusted) return { tabs: [], message: "Trust this workspace to run its queries." };
    const { answers, done } = await this.server.answers(document);
    // An edited query has no answer until it has run again. The panel waits for it, rather than show its neighbour.
    const running = !done && this.answers.some(({ name }) => name === this.query) && !answers.some(({ name }) => name === this.query);
    if (!running) this.answers = answers;
    const tabs = this.answers.map(({ name, failed }) => ({ name, failed }));
    if (tabs.length === 0) return { tabs, message: done ? "This document has no answers." : "Running the queries…" };
    if (this.cursor !== undefined) this.query = answerAt(this.answers, this.cursor)?.name;
    const query = tabs.find((tab) => tab.name === this.query)?.name;
    const client = await this.server.ready();
    const { content } = await client.sendRequest(renderRequest, { uri: document.uri.toString(), query, format: "html" });
    return { tabs, query, page: content };
  }
}

/** Returns the webview's page. Only the extension's own script and style apply to it, whatever the server sends. */
function shell(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<link rel="stylesheet" nonce="${nonce}" href="${asset("panel.css")}">
</head>
<body><nav></nav><main></main><script nonce="${nonce}" src="${asset("panel.js")}"></script></body>
</html>`;
}
