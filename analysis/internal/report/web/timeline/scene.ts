import type { Name } from "./data";
import { isPython, type Recording, type Span, type TraceEvent, type Track } from "./recording";
import { Viewport } from "./viewport";

/** What a timeline shows, apart from how it is drawn. */
export class Scene {
  readonly view: Viewport;
  /** The keys of the tracks that show only their first level. */
  readonly folded = new Set<string>();
  /** A closer look at a part of the window, in which fewer events are merged. */
  detail?: Recording;

  hovered?: TraceEvent;
  selected?: TraceEvent;
  measured?: Span;
  onlyCritical = false;

  private search = { text: "", whole: false };
  private readonly matching = new Map<Name, boolean>();

  constructor(readonly whole: Recording) {
    this.view = new Viewport(whole);
    // Python's stacks are dozens of levels deep, and would push all else out of sight.
    if (!whole.tracks.every(isPython)) for (const track of whole.tracks.filter(isPython)) this.folded.add(track.key);
  }

  /** The most detailed recording that has all that is in view. */
  get recording(): Recording {
    return this.detail?.covers(this.view) ? this.detail : this.whole;
  }

  /** The tracks of the whole window, each with the events of the present recording. */
  get tracks(): Track[] {
    const present = new Map(this.recording.tracks.map((track) => [track.key, track]));
    const tracks = new Map<string, Track>(this.whole.tracks.map((track) => [track.key, { ...track, levels: [], path: [] }]));
    return Array.from(new Map([...tracks, ...present]).values());
  }

  get searching(): boolean {
    return this.search.text !== "";
  }

  /** Looks for the events whose name has a text in any letter case, or with whole, is that text. */
  setSearch(text: string, whole = false): void {
    this.search = { text: whole ? text : text.trim().toLowerCase(), whole };
    this.matching.clear();
  }

  matches({ name }: TraceEvent): boolean {
    let found = this.matching.get(name);
    if (found === undefined) {
      const { text, whole } = this.search;
      found = whole ? name.full === text : name.full.toLowerCase().includes(text) || name.label.toLowerCase().includes(text);
      this.matching.set(name, found);
    }
    return found;
  }

  /** Reports whether an event is not what the user is looking at: the search's matches, the critical path, or else the window's step. */
  isFaded(event: TraceEvent): boolean {
    if (this.searching) return !this.matches(event);
    if (this.onlyCritical) return !event.critical;
    return this.whole.step !== undefined && event.step !== null && event.step !== this.whole.step;
  }

  /** Reports whether some merged events in view are wide enough to be told apart. */
  lacksDetail(): boolean {
    const visibleLength = 4 * this.view.timePerPixel;
    return this.recording.merged.some(
      (event) => event.end - event.start > visibleLength && this.view.overlaps(event) && (event.depth === 0 || !this.folded.has(event.track.key)),
    );
  }
}
