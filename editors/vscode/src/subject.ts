import * as path from "node:path";
import * as vscode from "vscode";

/**
 * The document that the panel shows. The server answers only for open documents, and watches only their traces,
 * so this keeps it open without an editor when its tab is closed.
 */
export class Subject {
  private readonly listeners: vscode.Disposable;

  /** Changed is called when the document was edited, closed, deleted or written again. */
  constructor(
    readonly uri: vscode.Uri,
    changed: (edited: boolean) => void,
  ) {
    const folder = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.joinPath(uri, ".."), "*"), false, true);
    const notice = (other: vscode.Uri, edited = false): void => {
      if (this.is(other)) changed(edited);
    };
    this.listeners = vscode.Disposable.from(
      folder,
      folder.onDidCreate(notice),
      folder.onDidDelete(notice),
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

  exists(): Promise<boolean> {
    return Promise.resolve(vscode.workspace.fs.stat(this.uri)).then(
      () => true,
      () => false,
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }
}
