// The results panel's script: shows the main element of the server's report under a row of tabs.
import { drawTimeline, handleClicks } from "../../../analysis/internal/report/web/charts";
import type { Timeline } from "../../../analysis/internal/report/web/timeline/timeline";
import type { Action, ExportFormat, Message, View } from "../src/messages";
import { call, editor } from "./host";
import { button, mainOf, remark } from "./page";
import { Dock, hostOf } from "./timelines";

function required(selector: string): HTMLElement {
  const found = document.querySelector<HTMLElement>(selector);
  if (!found) throw new Error(`The panel's page has no ${selector}.`);
  return found;
}

const [nav, main, stale] = [required("nav"), required("main"), required(".stale")];
const dock = new Dock(required("aside"));
let shown: View = { tabs: [] };
/** The elements of the page, each with the HTML that it was made from. */
let parts: { html: string; element: Element; timeline?: Timeline }[] = [];

function toolbar({ tabs, query }: View): HTMLElement[] {
  if (tabs.length === 0) return [];
  const sender = (action: Action) => (): void => {
    editor.postMessage(action);
  };
  const tab = (label: string, name: string | undefined, failed: boolean): HTMLElement => {
    const made = button(failed ? `✗ ${label}` : label, sender({ kind: "select", query: name }), failed ? "worse" : "");
    made.classList.toggle("current", name === query);
    return made;
  };
  const exporter = (label: string, format: ExportFormat): HTMLElement => button(`Export ${label}`, sender({ kind: "export", format, query }), "export");
  return [
    tab("All", undefined, false),
    ...tabs.map(({ name, failed }) => tab(name, name, failed)),
    query === undefined ? exporter("HTML", "html") : exporter("CSV", "flat-csv"),
    ...(tabs.some(({ name, timeline }) => timeline && name === query) ? [exporter("Perfetto", "perfetto")] : []),
  ];
}

/** Shows a page. The answers that it leaves as they were keep their sorting, their zoom and their selection. */
function showPage({ page, message }: View): void {
  const old = parts;
  parts = (page === undefined ? [remark(message ?? "")] : mainOf(page)).map((element) => {
    if (element.localName === "section") element.removeAttribute("id"); // It counts the sections, and so changes when one is added.
    const html = element.outerHTML;
    const kept = old.findIndex((part) => part.html === html);
    return (kept >= 0 ? old.splice(kept, 1)[0] : undefined) ?? { html, element };
  });
  for (const { element, timeline } of old) {
    timeline?.dispose();
    element.remove();
  }
  for (const [i, part] of parts.entries()) {
    if (main.children[i] === part.element) continue;
    main.insertBefore(part.element, main.children[i] ?? null);
    const query = part.element.getAttribute("data-name");
    if (query !== null) part.timeline ??= drawTimeline(part.element, hostOf({ query }, part.element));
  }
  dock.closeIfOutdated();
}

/** Makes the rows that lead somewhere, and only those, look and act like links. */
function markLeads({ leads = {} }: View): void {
  for (const section of main.querySelectorAll<HTMLElement>("section")) {
    const rows = new Set(Object.entries(leads).find(([name]) => name === section.dataset.name)?.[1]);
    for (const row of section.querySelectorAll<HTMLElement>("[data-row]:not(.record *)")) {
      const leading = rows.has(Number(row.dataset.row));
      row.classList.toggle("leads", leading);
      if (leading && row.localName === "tr") row.tabIndex = 0;
    }
    for (const link of section.querySelectorAll<HTMLElement>(".on-timeline")) {
      link.removeAttribute("href"); // The panel has a timeline for every row, and needs none of the report's.
      link.tabIndex = 0;
    }
  }
}

window.addEventListener("message", ({ data: message }: MessageEvent<Message>) => {
  if (message.kind === "stale") stale.textContent = message.reason;
  if (message.kind !== "view") return;
  const { view } = message;
  nav.replaceChildren(...toolbar(view));
  if (view.page !== shown.page || view.message !== shown.message) showPage(view);
  markLeads(view);
  if (view.query !== shown.query) window.scrollTo(0, 0);
  editor.setState({ uri: view.uri, query: view.query });
  shown = view;
});

async function open(event: MouseEvent | KeyboardEvent): Promise<void> {
  const target = event.target instanceof Element ? event.target : null;
  const clicked = target?.closest(".leads");
  const query = clicked?.closest("section")?.dataset.name;
  if (!target || !clicked || query === undefined || target.closest("th") || window.getSelection()?.isCollapsed === false) return;
  if (clicked.matches(".frame") && !event.ctrlKey && !event.metaKey && !event.altKey) return; // A plain click zooms.
  const row = Number(clicked.getAttribute("data-row"));
  try {
    if (target.closest(".on-timeline") ?? (await call("openRow", { query, row, drill: event.altKey }))) await dock.show({ query, row }, clicked);
  } catch (error) {
    clicked.closest("section")?.append(remark(error));
  }
}

document.addEventListener("click", (event) => {
  if (event.detail <= 1) void open(event);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") void open(event);
});
handleClicks();
editor.postMessage({ kind: "ready" });
