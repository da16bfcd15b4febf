import { unwatchFile, watchFile } from "node:fs";
import { readFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";

const pollInterval = 2000; // In milliseconds.

/**
 * The document that the panel shows. The server answers only for open documents, and watches only their traces,
 * so this keeps it open without an editor when its tab is closed.
 */
export class Subject {
  private readonly listeners: vscode.Disposable;
  private rewritten = false;

  /** Changed is called when the document was edited, closed, deleted or written again. */
  constructor(
    readonly uri: vscode.Uri,
    changed: (edited: boolean) => void,
  ) {
    // Polling also works on the network file systems of clusters, where VS Code's own watcher hears nothing.
    const written = (): void => {
      this.rewritten = true;
      changed(false);
    };
    watchFile(uri.fsPath, { interval: pollInterval, persistent: false }, written);
    const notice = (other: vscode.Uri, edited = false): void => {
      if (this.is(other)) changed(edited);
    };
    this.listeners = vscode.Disposable.from(
      new vscode.Disposable(() => {
        unwatchFile(uri.fsPath, written);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        notice(document.uri);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) notice(document.uri, true);
      }),
    );
  }

  get name(): string {
    return path.basename(this.uri.fsPath);
  }

  /** Reports whether it is a query spec, rather than a plan or a file of evidence. */
  get hasQueries(): boolean {
    return /\.veloq\.ya?ml$/.test(this.name);
  }

  is(uri: vscode.Uri): boolean {
    return uri.toString() === this.uri.toString();
  }

  /** Returns the document, and opens it again if it has been closed. */
  async open(): Promise<vscode.TextDocument> {
    try {
      return await vscode.workspace.openTextDocument(this.uri);
    } catch (cause) {
      throw new Error(`${this.name} cannot be read. It may have been deleted or moved.`, { cause });
    }
  }

  /** Says how the file on disk has left the document behind, or returns an empty text. */
  async divergence(document: vscode.TextDocument): Promise<string> {
    const text = await readFile(this.uri.fsPath, "utf8").catch(() => undefined);
    if (text === undefined) return `${this.name} has been deleted or moved. These are the answers of its last text.`;
    // In an editor the user sees the text that was answered. Without one, VS Code may not have read the file again.
    const hasTab = vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(({ input }) => input instanceof vscode.TabInputText && this.is(input.uri)));
    const behind = this.rewritten && !hasTab && text.trim() !== document.getText().trim();
    return behind ? `${this.name} has changed on disk. Open it to bring these answers up to date.` : "";
  }

  dispose(): void {
    this.listeners.dispose();
  }
}
