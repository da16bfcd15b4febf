// The results panel's script: shows the main element of the server's report under a row of tabs.
import { handleClicks } from "../../../analysis/internal/report/web/charts";
import type { Action, View } from "../src/messages";

declare function acquireVsCodeApi(): { postMessage(action: Action): void };

const host = acquireVsCodeApi();
let shown: View = { tabs: [] };

function button(label: string, action: Action, classes: Record<string, boolean>): HTMLButtonElement {
  const element = document.createElement("button");
  element.textContent = label;
  for (const [name, on] of Object.entries(classes)) element.classList.toggle(name, on);
  element.addEventListener("click", () => {
    host.postMessage(action);
  });
  return element;
}

function toolbar({ tabs, query }: View): HTMLElement[] {
  if (tabs.length === 0) return [];
  return [
    button("All", { kind: "select" }, { current: query === undefined }),
    ...tabs.map(({ name, failed }) => button(failed ? `✗ ${name}` : name, { kind: "select", query: name }, { current: name === query, worse: failed })),
    button(query === undefined ? "Export HTML" : "Export CSV", { kind: "export", query }, { export: true }),
  ];
}

function content({ page, message }: View): Node[] {
  if (page === undefined) return [Object.assign(document.createElement("p"), { className: "remark", textContent: message })];
  // Parsing only this part keeps the report's own style and script, which the policy forbids here, out of it.
  const main = page.slice(page.indexOf("<main>"), page.lastIndexOf("</main>"));
  const nodes = new DOMParser().parseFromString(main, "text/html").querySelector("main");
  for (const row of nodes?.querySelectorAll<HTMLElement>("tr[data-row]") ?? []) row.tabIndex = 0;
  return Array.from(nodes?.childNodes ?? []);
}

window.addEventListener("message", ({ data: view }: MessageEvent<View>) => {
  document.querySelector("nav")?.replaceChildren(...toolbar(view));
  // An unchanged page keeps its sorting and zoom.
  if (view.page !== shown.page || view.message !== shown.message) document.querySelector("main")?.replaceChildren(...content(view));
  if (view.query !== shown.query) window.scrollTo(0, 0);
  shown = view;
});

function open(event: MouseEvent | KeyboardEvent): void {
  const row = event.target instanceof Element ? event.target.closest("[data-row]") : null;
  const query = row?.closest("section")?.dataset.name;
  if (!row || query === undefined || window.getSelection()?.isCollapsed === false) return;
  if (row.matches(".frame") && !event.ctrlKey && !event.metaKey && !event.altKey) return; // A plain click zooms.
  host.postMessage({ kind: "open", query, row: Number(row.getAttribute("data-row")), drill: event.altKey });
}

document.addEventListener("click", (event) => {
  if (event.detail <= 1) open(event);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") open(event);
});
handleClicks();
host.postMessage({ kind: "ready" });
