// The script of the self-contained report. `npm run bundle` in editors/vscode writes it to ../report.bundle.js.
import { drawTimeline, handleClicks } from "./charts";
import type { Focus } from "./timeline/data";

handleClicks();
const timelines = new Map(Array.from(document.querySelectorAll("section"), (section) => [`#${section.id}`, drawTimeline(section)]));

// A row's link goes to the timeline's section by itself, so the browser's Back button returns to the row.
document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest<HTMLAnchorElement>("a.on-timeline[data-focus]") : null;
  if (link?.dataset.focus) timelines.get(link.hash)?.show(JSON.parse(link.dataset.focus) as Focus);
});
