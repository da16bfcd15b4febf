// What the results panel and its webview tell each other.
import type { TimelineData } from "../../../analysis/internal/report/web/timeline/data";

/** All that the webview shows. */
export interface View {
  /** The document, which the webview keeps so that the panel can be restored after a reload. */
  uri?: string;
  /** The names of the document's answers, in its order. */
  tabs: { name: string; failed: boolean; timeline: boolean }[];
  /** The one answer that the page holds; without it, the page holds all. */
  query?: string;
  /** The server's HTML report. */
  page?: string;
  /** The rows that lead somewhere when they are clicked, by their answer's name. */
  leads?: Record<string, number[]>;
  /** Shown in the page's stead. */
  message?: string;
}

/** What the editor keeps of a panel while its window reloads. */
export type SavedPanel = Pick<View, "uri" | "query">;

export type ExportFormat = "html" | "flat-csv" | "perfetto";

/** Names a timeline: that of a tracks query, or with a row, the one around that row of any query. */
export interface TimelineRef {
  query: string;
  row?: number;
  /** Only this part of it, in nanoseconds from the start of the trace. */
  window?: [from: number, to: number];
}

export interface TimelineReply {
  headline: string;
  scope: string[];
  /** Absent if no event is in the window. */
  timeline?: TimelineData;
}

/** What the webview can ask for, and what it gets. */
export interface Calls {
  /** Replies with true if the row has neither a source nor a closer query. */
  openRow: { params: { query: string; row: number; drill: boolean }; reply: boolean };
  timeline: { params: TimelineRef; reply: TimelineReply };
  /** Opens the event's source if it has one, and replies with the page of its details. */
  openEvent: { params: TimelineRef & { event: string }; reply: string };
}

export type Call = { [Method in keyof Calls]: { kind: "call"; id: number; method: Method; params: Calls[Method]["params"] } }[keyof Calls];

export type Action =
  | { kind: "ready" }
  | { kind: "select"; query?: string }
  | { kind: "export"; format: ExportFormat; query?: string }
  | { kind: "addTimeline"; query: string; row: number }
  | Call;

export type Message =
  | { kind: "view"; view: View }
  /** Says why what is shown may be out of date. An empty text says that it is current. */
  | { kind: "stale"; reason: string }
  | { kind: "reply"; id: number; reply?: unknown; error?: string };
