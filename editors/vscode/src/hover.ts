import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

/** VS Code wraps a hover's table at any space, and leaves no gap between its columns. This mends both for figures. */
export const readableFigures: Middleware = {
  async provideHover(document, position, token, next) {
    const hover = await next(document, position, token);
    for (const content of hover?.contents ?? []) {
      if (content instanceof vscode.MarkdownString) content.value = content.value.replace(/^\| .* \|$/gm, spaced);
    }
    return hover;
  },
};

function spaced(row: string): string {
  return row.replace(/(?<=\d) (?=[\wµ]{1,3} \|)/g, "\u00a0").replace(/(?<= \| )(?=\S)/g, "&nbsp;&nbsp;");
}
