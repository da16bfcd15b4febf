// What the report and the editor's panel both do with the server's HTML.
import { zoomTo } from "./flame";
import { sortBy } from "./tables";
import type { TimelineData } from "./timeline/data";
import { type Host, Timeline } from "./timeline/timeline";

/** Sorts tables and zooms flame graphs. It listens on the document, so the content may be replaced. */
export function handleClicks(): void {
  document.addEventListener("click", (event) => {
    if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
    const heading = event.target.closest("th");
    if (heading) sortBy(heading);
    const frame = event.target.closest(".frame");
    if (frame instanceof SVGSVGElement) zoomTo(frame);
  });
}

/** Draws the timeline of an answer's section, if it has one. The section must be in the document. */
export function drawTimeline(section: Element, host?: Host): Timeline | undefined {
  const figure = section.querySelector<HTMLElement>("figure.timeline");
  const json = figure?.querySelector("script")?.textContent;
  return figure && json ? new Timeline(figure, JSON.parse(json) as TimelineData, host) : undefined;
}
