// The webview's line to the extension.
import type { Action, Call, Calls, Message, SavedPanel } from "../src/messages";

declare function acquireVsCodeApi(): { postMessage(action: Action): void; setState(state: SavedPanel): void };

export const editor = acquireVsCodeApi();

const waiting = new Map<number, { resolve(reply: unknown): void; reject(error: Error): void }>();
let lastId = 0;

/** Asks the extension for something. It rejects with what the server complained of. */
export function call<Method extends keyof Calls>(method: Method, params: Calls[Method]["params"]): Promise<Calls[Method]["reply"]> {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    editor.postMessage({ kind: "call", id: lastId, method, params } as Call);
  });
}

window.addEventListener("message", ({ data: message }: MessageEvent<Message>) => {
  if (message.kind !== "reply") return;
  if (message.error === undefined) waiting.get(message.id)?.resolve(message.reply);
  else waiting.get(message.id)?.reject(new Error(message.error));
  waiting.delete(message.id);
});
