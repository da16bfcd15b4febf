import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

/** VS Code wraps a hover's table at any space. This keeps each number on one line with its unit. */
export const unbrokenFigures: Middleware = {
  async provideHover(document, position, token, next) {
    const hover = await next(document, position, token);
    for (const content of hover?.contents ?? []) {
      if (content instanceof vscode.MarkdownString) content.value = content.value.replace(/(?<=\d) (?=[\wµ]{1,3} \|)/g, "\u00a0");
    }
    return hover;
  },
};
