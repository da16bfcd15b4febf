// What the panel adds to the report's timelines: more detail when the user zooms in, an event's source and details, and a timeline for any row.
import { element } from "../../../analysis/internal/report/web/timeline/describe";
import type { Span } from "../../../analysis/internal/report/web/timeline/recording";
import { type Host, Timeline } from "../../../analysis/internal/report/web/timeline/timeline";
import type { TimelineRef } from "../src/messages";
import { call, editor } from "./host";
import { button, mainOf, remark } from "./page";

/** Returns the host of a timeline. It puts the details of an event at the end of a container. */
export function hostOf(ref: TimelineRef, container: Element): Host {
  const within = (window?: Span): TimelineRef => ({ ...ref, window: window && [window.start, window.end] });
  let details: HTMLElement | undefined;
  return {
    fetch: async (window) => (await call("timeline", within(window))).timeline,
    open(event, window) {
      details?.remove();
      const shown = (details = container.appendChild(element("div", "event-details")));
      call("openEvent", { ...within(window), event }).then(
        (page) => {
          shown.append(element("h3", "", `Details of ${event}`), ...mainOf(page).flatMap((part) => Array.from(part.querySelectorAll(".record > dl"))));
        },
        (error: unknown) => {
          shown.append(remark(error));
        },
      );
    },
    close() {
      details?.remove();
    },
  };
}

/** The pane at the bottom of the panel that shows one row on a timeline. */
export class Dock {
  private timeline?: Timeline;
  /** The row that it shows. */
  private row?: Element;

  constructor(private readonly pane: HTMLElement) {}

  async show(ref: Required<Omit<TimelineRef, "window">>, row: Element): Promise<void> {
    this.close();
    this.row = row;
    row.classList.add("docked");
    const title = element("span", "", "Loading the timeline…");
    const add = button("Add as a query", () => {
      editor.postMessage({ kind: "addTimeline", ...ref });
    });
    const close = button("Close", () => {
      this.close();
    });
    const figure = element("figure", "timeline");
    this.pane.replaceChildren(element("header", "", title, add, close), figure);
    this.pane.hidden = false;
    row.scrollIntoView({ block: "nearest" });
    try {
      const { headline, scope, timeline } = await call("timeline", ref);
      if (!figure.isConnected) return;
      title.replaceChildren(element("b", "", headline), element("small", "", scope.join(" · ")));
      if (timeline) this.timeline = new Timeline(figure, timeline, hostOf(ref, this.pane));
    } catch (error) {
      title.replaceChildren(remark(error));
    }
  }

  /** Closes the pane if its row has been replaced, since it would show what the answer no longer says. */
  closeIfOutdated(): void {
    if (this.row?.isConnected === false) this.close();
  }

  close(): void {
    this.timeline?.dispose();
    this.row?.classList.remove("docked");
    this.timeline = this.row = undefined;
    this.pane.replaceChildren();
    this.pane.hidden = true;
  }
}
