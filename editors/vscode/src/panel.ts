import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { kindOf } from "./documents";
import { describe } from "./errors";
import { exportAs } from "./export";
import type { Action, Message, SavedPanel, View } from "./messages";
import { type Answer, answerAt, renderRequest } from "./protocol";
import { addTimeline, answerCall } from "./rows";
import type { Server } from "./server";
import { Subject } from "./subject";

export const viewType = "veloq.results";

const longestPause = 1500; // In milliseconds.
const updating = "Updating. What is shown may be out of date.";

/** Results is the one panel that shows a document's answers. It follows the cursor and the server's evaluations. */
export class Results implements vscode.WebviewPanelSerializer<SavedPanel | undefined> {
  private panel?: vscode.WebviewPanel;
  private subject?: Subject;
  private query?: string; // Undefined shows every answer.
  private cursor?: number; // The line that chooses the query, unless a click did.
  private answers: Answer[] = [];
  private shown?: View; // What the webview was last sent.
  private outdated = false; // Another round of refreshing is needed.
  private refreshing = false;

  constructor(
    private readonly server: Server,
    private readonly assets: vscode.Uri,
  ) {}

  /** What the panel shows, while it has the focus. */
  get focused(): { subject: Subject; query?: string } | undefined {
    return this.panel?.active && this.subject ? { subject: this.subject, query: this.query } : undefined;
  }

  /** Opens the panel on a query, or on the one at a line, or with neither on all. */
  show(uri: vscode.Uri, at: { query?: string; line?: number } = {}): void {
    this.turnTo(uri);
    [this.query, this.cursor] = [at.query, at.line];
    if (this.panel) this.panel.reveal(undefined, true);
    else this.adopt(vscode.window.createWebviewPanel(viewType, "Results", { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true }, { enableFindWidget: true }));
    void this.refresh();
  }

  /** Takes up a panel that VS Code has restored after a reload. */
  deserializeWebviewPanel(panel: vscode.WebviewPanel, saved: SavedPanel | undefined): Promise<void> {
    if (this.panel || saved?.uri === undefined) {
      panel.dispose();
      return Promise.resolve();
    }
    this.turnTo(vscode.Uri.parse(saved.uri));
    this.query = saved.query;
    this.adopt(panel);
    return Promise.resolve(); // The webview says when it is ready for its content.
  }

  private turnTo(uri: vscode.Uri): void {
    if (this.subject?.is(uri)) return;
    this.subject?.dispose();
    [this.answers, this.query] = [[], undefined];
    this.subject = new Subject(uri, (edited) => {
      // After an edit the server says when there is more to show.
      if (edited) this.post({ kind: "stale", reason: updating });
      else void this.refresh();
    });
    this.post({ kind: "stale", reason: updating });
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.assets] };
    panel.webview.html = shell(panel.webview, this.assets);
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((action: Action) =>
        this.act(action).catch((error: unknown) => vscode.window.showErrorMessage(`VeloQ: ${describe(error)}`)),
      ),
      this.server.onDidChangeState(() => {
        this.post({ kind: "stale", reason: updating });
        return this.refresh();
      }),
      this.server.onDidEvaluate((uri) => this.subject?.is(vscode.Uri.parse(uri)) && this.refresh()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && !this.subject?.is(editor.document.uri) && this.follow(editor)),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.subject?.dispose();
      this.panel = this.subject = undefined;
    });
  }

  private post(message: Message): void {
    void this.panel?.webview.postMessage(message);
  }

  private async follow({ document, selection }: vscode.TextEditor): Promise<void> {
    const switched = !this.subject?.is(document.uri);
    if (switched && kindOf(document) !== "spec") return;
    // A plan's tables all follow from the same lines, so one that the user has chosen stays while those are edited.
    if (!switched && !this.subject?.hasQueries && this.cursor === undefined) return;
    this.turnTo(document.uri);
    this.cursor = selection.active.line;
    if (switched || this.chosenByCursor() !== this.query) await this.refresh();
  }

  /**
   * Returns the answer that the cursor is in. Above the first query of a spec, where its traces are, that is all of them.
   * Anywhere else, such as on a plan's capacity, the panel stays as it is.
   */
  private chosenByCursor(): string | undefined {
    const { cursor, answers } = this;
    if (cursor === undefined) return this.query;
    const aboveAll = this.subject?.hasQueries && answers.every(({ lines }) => cursor < lines.first);
    return aboveAll ? undefined : (answerAt(answers, cursor)?.name ?? this.query);
  }

  private async act(action: Action): Promise<void> {
    const { subject, server } = this;
    if (!subject) return;
    switch (action.kind) {
      case "ready":
        this.shown = undefined;
        return this.refresh();
      case "select":
        [this.query, this.cursor] = [action.query, undefined];
        return this.refresh();
      case "export":
        return exportAs(server, await subject.open(), action.format, action.query);
      case "addTimeline":
        return addTimeline(server, await subject.open(), action);
      case "call":
        try {
          this.post({ kind: "reply", id: action.id, reply: await answerCall(server, await subject.open(), action) });
        } catch (error) {
          this.post({ kind: "reply", id: action.id, error: describe(error) });
        }
    }
  }

  /** Brings the webview up to date. Calls that come meanwhile cost one more round, however many they are. */
  private async refresh(): Promise<void> {
    this.outdated = true;
    if (this.refreshing) return;
    this.refreshing = true;
    while (this.outdated && this.subject && this.panel) {
      this.outdated = false;
      const { panel, subject } = this;
      panel.title = `Results: ${subject.name}`;
      const started = performance.now();
      const { stale = "", ...content } = await this.view(subject).catch((error: unknown) => ({ tabs: [], message: describe(error), stale: "" }));
      if (panel !== this.panel || subject !== this.subject) continue;
      const view: View = { uri: subject.uri.toString(), query: this.query, ...content };
      const unchanged = isDeepStrictEqual(view, this.shown);
      if (!unchanged) this.post({ kind: "view", view: (this.shown = view) });
      this.post({ kind: "stale", reason: stale });
      // A page can be megabytes. Typing that leaves it as it was must not keep the server and the editor busy with it.
      if (unchanged) await setTimeout(Math.min(2 * (performance.now() - started), longestPause));
    }
    this.refreshing = false;
  }

  /** Returns what to show, and why it may be out of date. */
  private async view(subject: Subject): Promise<View & { stale?: string }> {
    if (!vscode.workspace.isTrusted) return { tabs: [], message: "Trust this workspace to run its queries." };
    const document = await subject.open();
    const { answers, done, version } = await this.server.answers(document);
    if (!done) this.post({ kind: "stale", reason: updating }); // Rendering waits for a query that is running.
    // An edited query has no answer until it has run again. The panel waits for it, rather than show its neighbour.
    const running = !done && this.answers.some(({ name }) => name === this.query) && !answers.some(({ name }) => name === this.query);
    if (!running) this.answers = answers;
    const tabs = this.answers.map(({ name, failed, timeline }) => ({ name, failed, timeline }));
    if (tabs.length === 0) return { tabs, message: done ? "This document has no answers." : "Running the queries…" };
    this.query = this.chosenByCursor();
    const query = tabs.find((tab) => tab.name === this.query)?.name;
    const client = await this.server.ready();
    const { content, leads } = await client.sendRequest(renderRequest, { uri: document.uri.toString(), query, format: "html", leads: true });
    const stale = (await subject.divergence(document)) || (done && version === document.version ? "" : updating);
    return { tabs, query, page: content, leads, stale };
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
<body><p class="stale" role="status"></p><nav></nav><main></main><aside hidden></aside><script nonce="${nonce}" src="${asset("panel.js")}"></script></body>
</html>`;
}
