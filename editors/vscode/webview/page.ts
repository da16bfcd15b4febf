import { element } from "../../../analysis/internal/report/web/timeline/describe";

/** Returns the elements of the main part of a page that the server wrote. */
export function mainOf(page: string): Element[] {
  // Parsing only this part keeps the report's own style and script, which the policy forbids here, out of it.
  const main = page.slice(page.indexOf("<main>"), page.lastIndexOf("</main>"));
  return Array.from(new DOMParser().parseFromString(main, "text/html").querySelector("main")?.children ?? []);
}

export function remark(text: unknown): HTMLElement {
  return element("p", "remark", text instanceof Error ? text.message : String(text));
}

export function button(label: string, act: () => void, className = ""): HTMLButtonElement {
  const made = element("button", className, label);
  made.addEventListener("click", act);
  return made;
}
