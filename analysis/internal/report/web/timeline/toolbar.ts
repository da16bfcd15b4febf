import { categories } from "./data";
import { describeMatches, element } from "./describe";
import { zoomStep } from "./input";
import type { Recording, TraceEvent } from "./recording";
import type { Timeline } from "./timeline";

/** The search field and the buttons above a timeline. */
export class Toolbar {
  readonly element: HTMLElement;
  private readonly search = Object.assign(element("input", ""), { type: "search", placeholder: "Search names", ariaLabel: "Search the events' names" });
  private readonly found = element("span", "found");
  private readonly critical: HTMLButtonElement;
  /** The events that match the search, in order of time, and the recording that they are of. */
  private matches?: { recording: Recording; events: TraceEvent[] };

  constructor(private readonly timeline: Timeline) {
    const { scene } = timeline;
    const button = (label: string, title: string, act: () => void): HTMLButtonElement => {
      const made = Object.assign(element("button", "", label), { title });
      made.addEventListener("click", () => {
        act();
        timeline.changed();
      });
      return made;
    };
    const zoom = (factor: number) => (): void => {
      scene.view.zoom(factor);
    };
    this.critical = button("Critical path", "Fade all that is not on the critical path", () => (scene.onlyCritical = !scene.onlyCritical));
    this.critical.hidden = !scene.whole.events.some((event) => event.critical);
    const showAll = button("All", "Show the whole window", () => {
      scene.view.showAll();
    });
    const buttons = element("span", "buttons", this.critical, button("−", "Zoom out", zoom(zoomStep)), button("+", "Zoom in", zoom(1 / zoomStep)), showAll);
    this.element = element("div", "toolbar", this.search, this.found, buttons);

    this.search.addEventListener("input", () => {
      scene.setSearch(this.search.value);
      this.matches = undefined;
      timeline.changed();
    });
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      this.selectMatch(event.shiftKey ? -1 : 1);
    });
  }

  focusSearch(): void {
    this.search.select();
  }

  /** Searches for the events of exactly one name, or for none. It returns those that it finds. */
  searchFor(name: string): TraceEvent[] {
    const { scene } = this.timeline;
    scene.setSearch(name, true);
    this.matches = undefined;
    const found = this.matchingEvents();
    this.search.value = found[0]?.name.label ?? name;
    return found;
  }

  /** Brings the toolbar in line with the scene. */
  update(): void {
    const { scene } = this.timeline;
    this.critical.ariaPressed = String(scene.onlyCritical);
    const text = scene.searching ? describeMatches(this.matchingEvents(), scene.selected, scene.recording) : "";
    if (text !== this.found.textContent) this.found.textContent = text;
  }

  private matchingEvents(): TraceEvent[] {
    const { scene } = this.timeline;
    const { recording } = scene;
    if (this.matches?.recording !== recording) {
      const events = scene.searching ? recording.events.filter((event) => scene.matches(event)) : [];
      this.matches = { recording, events: events.sort((a, b) => a.start - b.start) };
    }
    return this.matches.events;
  }

  private selectMatch(direction: number): void {
    const { selected } = this.timeline.scene;
    const matches = this.matchingEvents();
    const present = selected ? matches.indexOf(selected) : -1;
    const next = matches.at(present < 0 ? Math.min(direction, 0) : (present + direction) % matches.length);
    if (next) this.timeline.reveal(next);
  }
}

/** Returns the key to the colours that a recording has. */
export function legend(recording: Recording): HTMLElement {
  const present = new Set(recording.events.map(({ category }) => category));
  const entries: { className: string; label: string }[] = categories.filter((_, category) => present.has(category));
  if (recording.tracks.some(({ path }) => path.length > 0)) entries.push({ className: "critical", label: "critical path" });
  const { step } = recording;
  if (step !== undefined && recording.events.some((event) => event.step !== null && event.step !== step)) {
    entries.push({ className: "faded", label: "other steps" });
  }
  return element("p", "legend", ...entries.map(({ className, label }) => element("span", "", element("i", className), label)));
}
