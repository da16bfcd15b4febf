// The server's additions to LSP, as docs/protocol.md describes them.
import { type Location, NotificationType, type Range, RequestType, type WorkspaceEdit } from "vscode-languageclient";

export interface Answer {
  name: string;
  range: Range;
  headline: string;
  failed: boolean;
}

/** The answers that are ready. Until the evaluation is done, more may come. */
export interface Answers {
  answers: Answer[];
  done: boolean;
}

export const answersRequest = new RequestType<{ uri: string }, Answers, void>("veloq/answers");

export const renderRequest = new RequestType<
  { uri: string; query?: string; format: "html" | "csv" },
  { content: string },
  void
>("veloq/render");

export const openRowRequest = new RequestType<
  { uri: string; query: string; row: number },
  { location?: Location; edit?: WorkspaceEdit } | null,
  void
>("veloq/openRow");

export const didEvaluateNotification = new NotificationType<{ uri: string }>("veloq/didEvaluate");

/** Returns the answer that a line belongs to: the last one that starts at or above it. */
export function answerAt(answers: Answer[], line: number): Answer | undefined {
  let found: Answer | undefined;
  for (const answer of answers) {
    const start = answer.range.start.line;
    if (start <= line && (!found || start > found.range.start.line)) found = answer;
  }
  return found;
}
