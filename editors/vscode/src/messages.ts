// What the results panel and its webview tell each other.

/** All that the webview shows. */
export interface View {
  /** The names of the document's answers, in its order. */
  tabs: { name: string; failed: boolean }[];
  /** The one answer that the page holds; without it, the page holds all. */
  query?: string;
  /** The server's HTML report. */
  page?: string;
  /** Shown in the page's stead. */
  message?: string;
}

export type Action =
  | { kind: "ready" }
  | { kind: "select" | "export"; query?: string }
  | { kind: "open"; query: string; row: number; drill: boolean };
