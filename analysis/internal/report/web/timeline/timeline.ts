import type { Focus, TimelineData } from "./data";
import { describeEvent, describeSpan, element } from "./describe";
import { DetailLoader } from "./detail";
import { help, listen } from "./input";
import { Layout, levelHeight, rulerHeight } from "./layout";
import { Painter } from "./painter";
import { eventNear, firstEndingAfter, Recording, type Span, type TraceEvent } from "./recording";
import { Scene } from "./scene";
import { readTheme, watchTheme } from "./theme";
import { legend, Toolbar } from "./toolbar";

/** What an editor can do for a timeline. A report has no host. */
export interface Host {
  /** Returns the events of a part of the window, of which fewer are merged. */
  fetch(window: Span): Promise<TimelineData | undefined>;
  /** Opens an event's source and its details. Window is set for an event of a part that was fetched. */
  open(id: string, window?: Span): void;
  /** Takes away the details of an event that is no longer selected. */
  close(): void;
}

const hitTolerance = 3; // In pixels.

/** A timeline that zooms and pans, in a figure of the page. */
export class Timeline {
  readonly scene: Scene;
  readonly toolbar: Toolbar;
  private readonly canvas = Object.assign(element("canvas", ""), { tabIndex: 0, role: "img", ariaLabel: `A timeline. ${help}` });
  /** As tall as all the tracks. The canvas stays in view while it scrolls. */
  private readonly content = element("div", "content", this.canvas);
  private readonly scroller = element("div", "scroller", this.content);
  private readonly tooltip = element("div", "tooltip");
  private readonly selection = Object.assign(element("div", "selection"), { ariaLive: "polite" });
  private readonly notice = element("span", "notice");
  private readonly painter: Painter;
  private readonly loader: DetailLoader;
  private readonly depths: Map<string, number>;
  private readonly disposed = new AbortController();

  private layout: Layout;
  private pointer?: { x: number; y: number };
  private described?: TraceEvent | Span;
  private frame?: number;
  /** The id of the event whose details the host shows. */
  private opened?: string;
  /** The id of an event to select, which is among merged ones until their detail has come. */
  private awaited?: string;

  constructor(
    private readonly figure: HTMLElement,
    data: TimelineData,
    private readonly host?: Host,
  ) {
    this.scene = new Scene(new Recording(data));
    this.depths = new Map(this.scene.whole.tracks.map(({ key, levels }) => [key, levels.length]));
    this.toolbar = new Toolbar(this);
    this.loader = new DetailLoader(this.scene, host, () => {
      const { scene } = this;
      scene.selected = scene.recording.find(scene.selected?.id ?? this.awaited) ?? scene.selected;
      this.awaited = undefined;
      this.changed();
    });
    const stage = element("div", "stage", this.scroller, this.tooltip);
    figure.replaceChildren(this.toolbar.element, stage, legend(this.scene.whole), this.selection, element("figcaption", "", this.notice, element("span", "help", help)));
    this.painter = new Painter(this.canvas, this.scene, readTheme(figure));
    this.layout = this.arrange();

    const { signal } = this.disposed;
    const changed = (): void => {
      this.changed();
    };
    listen(this, this.canvas, signal);
    this.scroller.addEventListener("scroll", changed);
    const resizing = new ResizeObserver(changed);
    resizing.observe(this.scroller);
    signal.addEventListener("abort", () => {
      resizing.disconnect();
    });
    watchTheme(() => {
      this.painter.theme = readTheme(figure);
      changed();
    }, signal);
    if (data.focus) this.show(data.focus);
    this.draw();
  }

  dispose(): void {
    this.disposed.abort();
    this.loader.cancel();
  }

  /** Has the timeline drawn again, once however often it is called before the next frame. */
  changed(): void {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (!this.disposed.signal.aborted) this.draw();
    });
  }

  /** Brings what a row is about into view. */
  show({ range, event: id, name, rank, critical }: Focus): void {
    const { scene } = this;
    const { view, whole } = scene;
    const event = whole.find(id);
    [scene.selected, scene.onlyCritical, this.awaited] = [event, critical ?? false, event ? undefined : id];
    const span = range && { start: whole.start + range[0], end: whole.start + range[1] };
    scene.measured = event ? undefined : span;
    if (span) view.frame(span, 0.4);
    else view.showAll();

    const matches = this.toolbar.searchFor(name ?? "");
    const first = event ?? matches[0];
    const track = first?.track ?? whole.tracks.find((track) => track.rank === rank);
    if (first && first.depth > 0) scene.folded.delete(first.track.key);
    this.layout = this.arrange();
    if (track) this.scrollIntoView(this.layout.topOf(track, first?.depth ?? 0));
    this.changed();
  }

  /** Selects an event, and moves the view if it could not be seen there. */
  reveal(event: TraceEvent): void {
    const { view, folded } = this.scene;
    const pixels = (event.end - event.start) / view.timePerPixel;
    if (pixels < 2 * hitTolerance) view.frame(event, 0.05);
    else if (!view.overlaps(event)) view.moveTo(event.start - view.length / 3, view.length);
    if (event.depth > 0) folded.delete(event.track.key);
    [this.scene.selected, this.scene.measured] = [event, undefined];
    this.layout = this.arrange();
    this.scrollIntoView(this.layout.topOf(event.track, event.depth));
    this.changed();
  }

  /** Selects the event before or after the selected one, or else the first in view. */
  selectNeighbour(direction: number): void {
    const { selected, recording, view } = this.scene;
    const level = (selected ? selected.track.levels[selected.depth] : recording.tracks[0]?.levels[0]) ?? [];
    const next = level[selected ? level.indexOf(selected) + direction : firstEndingAfter(level, view.start)];
    if (next) this.reveal(next);
  }

  fitSelection(): void {
    const span = this.scene.measured ?? this.scene.selected;
    if (span) this.scene.view.frame(span, 0.8);
    this.changed();
  }

  openSelected(): void {
    const { selected, whole } = this.scene;
    this.opened = selected?.id;
    if (selected?.id) this.host?.open(selected.id, whole.find(selected.id) ? undefined : this.loader.loaded);
  }

  /** Folds a track on its name, and elsewhere selects the event there, or nothing. */
  click(x: number, y: number): void {
    const { scene } = this;
    if (x < scene.view.left) {
      const lane = this.levelAt(y)?.lane;
      if (lane && !scene.folded.delete(lane.track.key) && lane.levels > 1) scene.folded.add(lane.track.key);
    } else {
      [scene.selected, scene.measured] = [this.eventAt(x, y), undefined];
      this.openSelected();
    }
    this.changed();
  }

  hover(x: number, y: number): void {
    this.pointer = { x, y };
    this.changed();
  }

  leave(): void {
    this.pointer = undefined;
    this.changed();
  }

  scrollBy(pixels: number): void {
    this.scroller.scrollTop += pixels;
  }

  /** The time under the pointer, if that is over the plot. */
  get pointedTime(): number | undefined {
    return this.pointer && this.pointer.x >= this.scene.view.left ? this.scene.view.time(this.pointer.x) : undefined;
  }

  /** Returns the time at a point, or the edge of an event there, so that a gap can be measured exactly. */
  snappedTime(x: number, y: number): number {
    const { view } = this.scene;
    const event = this.eventAt(x, y);
    const edge = event && [event.start, event.end].find((time) => Math.abs(view.x(time) - x) <= hitTolerance);
    return edge ?? Math.min(Math.max(view.time(x), view.start), view.end);
  }

  /** Draws the timeline now. */
  draw(): void {
    const { scene, scroller, canvas } = this;
    this.layout = this.arrange();
    const [width, height] = [scroller.clientWidth, scroller.clientHeight];
    if (width === 0) return; // The figure is hidden.
    canvas.style.height = `${String(height)}px`;
    scene.hovered = this.pointer && this.eventAt(this.pointer.x, this.pointer.y);
    this.painter.paint(this.layout, scroller.scrollTop, width, height);
    this.toolbar.update();
    this.showTooltip();
    this.showSelection();
    this.notice.textContent = this.loader.follow();
    // A canvas has no elements, so these are how a test can tell what is in view.
    Object.assign(this.figure.dataset, { from: Math.round(scene.view.start), to: Math.round(scene.view.end), left: scene.view.left });
  }

  private arrange(): Layout {
    const { view, tracks, folded } = this.scene;
    const width = this.scroller.clientWidth;
    const { withOwners, alone } = this.painter.nameWidths(tracks);
    const headings = withOwners > 0.25 * width;
    view.left = Math.round(headings ? Math.min(alone, 0.3 * width) : withOwners);
    view.width = Math.max(width - view.left, 1);
    const layout = new Layout(tracks, this.depths, folded, headings);
    this.content.style.height = `${String(rulerHeight + layout.height)}px`;
    return layout;
  }

  private levelAt(y: number): ReturnType<Layout["at"]> {
    return y < rulerHeight ? undefined : this.layout.at(y - rulerHeight + this.scroller.scrollTop);
  }

  private eventAt(x: number, y: number): TraceEvent | undefined {
    const { view } = this.scene;
    const at = this.levelAt(y);
    const level = x >= view.left && at ? at.lane.track.levels[at.depth] : undefined;
    return level && eventNear(level, view.time(x), hitTolerance * view.timePerPixel);
  }

  private scrollIntoView(top: number): void {
    const room = this.scroller.clientHeight - rulerHeight - levelHeight;
    if (top < this.scroller.scrollTop || top > this.scroller.scrollTop + room) this.scroller.scrollTop = top - room / 2;
  }

  private showTooltip(): void {
    const { tooltip, pointer, scene, scroller } = this;
    tooltip.hidden = !scene.hovered;
    this.canvas.classList.toggle("pointing", !!scene.hovered || (!!pointer && pointer.x < scene.view.left));
    if (!pointer || !scene.hovered) return;
    tooltip.replaceChildren(...describeEvent(scene.hovered, scene.recording));
    const distance = 16;
    const fitsBelow = scroller.getBoundingClientRect().top + pointer.y + distance + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${String(Math.max(Math.min(pointer.x + distance, scroller.clientWidth - tooltip.offsetWidth), 0))}px`;
    tooltip.style.top = `${String(fitsBelow ? pointer.y + distance : pointer.y - distance - tooltip.offsetHeight)}px`;
  }

  private showSelection(): void {
    const { measured, selected, recording } = this.scene;
    if (this.described === (measured ?? selected)) return;
    this.described = measured ?? selected;
    if (!selected?.id || selected.id !== this.opened) this.host?.close();
    if (measured) this.selection.replaceChildren(...describeSpan(measured));
    else this.selection.replaceChildren(...(selected ? describeEvent(selected, recording) : []));
  }
}
