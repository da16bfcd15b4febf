// The server's additions to LSP, as docs/protocol.md describes them.
import { type Location, NotificationType, type Range, RequestType, type WorkspaceEdit } from "vscode-languageclient";
import type { ExportFormat, TimelineRef, TimelineReply } from "./messages";

export interface Answer {
  name: string;
  range: Range;
  headline: string;
  failed: boolean;
  /** The lines that belong to it, its comment included. */
  lines: { first: number; last: number };
  timeline: boolean;
}

/** The answers that are ready. Until the evaluation is done, more may come. */
export interface Answers {
  answers: Answer[];
  done: boolean;
  version: number;
}

export const answersRequest = new RequestType<{ uri: string }, Answers, void>("veloq/answers");

export const renderRequest = new RequestType<
  { uri: string; query?: string; format: ExportFormat; leads?: boolean },
  { content: string; leads?: Record<string, number[]>; warnings?: string[] },
  void
>("veloq/render");

export const openRowRequest = new RequestType<
  { uri: string; query: string; row: number },
  { location?: Location; edit?: WorkspaceEdit; drilled?: Location; timelineEdit?: WorkspaceEdit } | null,
  void
>("veloq/openRow");

export const timelineRequest = new RequestType<TimelineRef & { uri: string }, TimelineReply, void>("veloq/timeline");

export const openEventRequest = new RequestType<
  TimelineRef & { uri: string; event: string },
  { location?: Location; content: string },
  void
>("veloq/openEvent");

export const didEvaluateNotification = new NotificationType<{ uri: string }>("veloq/didEvaluate");

/** Returns the answer that a line belongs to. Of several, it is the innermost. */
export function answerAt(answers: Answer[], line: number): Answer | undefined {
  let found: Answer | undefined;
  for (const answer of answers) {
    const { first, last } = answer.lines;
    if (first <= line && line <= last && (!found || first > found.lines.first)) found = answer;
  }
  return found;
}
