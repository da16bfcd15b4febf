// Draws the events of a level as a strip one pixel high, which the painter stretches.
//
// A step has far more events than the canvas has pixels. Summing their colours in a buffer costs much less than a
// rectangle each, and lets a pixel show how much of its time was busy: a stream that is mostly idle looks pale, not full.
import { firstEndingAfter, item, type Span, type TraceEvent } from "./recording";
import type { Scene } from "./scene";
import type { Rgb, Theme } from "./theme";

/** The opacity of a pixel whose events cover almost none of its time. */
const faintest = 0.42;
/** How much more an event that the user is looking at counts for a pixel's colour than a faded one. */
const emphasis = 1000;
/** An event of at least this many pixels gets a darker first one, which parts it from the event before. */
const outlinedFrom = 5;

/** The colours that some events give to a row of pixels. */
class Strip {
  /** For each pixel: red, green and blue times their weight; that weight; and the share of its time that is covered. */
  private readonly sums: Float32Array;

  constructor(private readonly width: number) {
    this.sums = new Float32Array(5 * width);
  }

  add(from: number, to: number, colour: Rgb, weight: number, density: number, outline: boolean): void {
    const { sums } = this;
    const last = Math.min(Math.ceil(to), this.width);
    const outlined = outline ? Math.floor(from) : -1;
    for (let pixel = Math.max(Math.floor(from), 0), at = 5 * pixel; pixel < last; pixel++, at += 5) {
      const share = pixel === outlined ? 1 : Math.min(to, pixel + 1) - Math.max(from, pixel);
      const light = share * weight * (pixel === outlined ? 0.62 : 1);
      sums[at] = (sums[at] ?? 0) + colour[0] * light;
      sums[at + 1] = (sums[at + 1] ?? 0) + colour[1] * light;
      sums[at + 2] = (sums[at + 2] ?? 0) + colour[2] * light;
      sums[at + 3] = (sums[at + 3] ?? 0) + share * weight;
      sums[at + 4] = (sums[at + 4] ?? 0) + share * density;
    }
  }

  /** Writes the pixels into a row of an image, and empties the strip. */
  moveTo({ data }: ImageData, row: number): void {
    const { sums } = this;
    for (let at = 0, out = 4 * row * this.width; at < sums.length; at += 5, out += 4) {
      const weight = sums[at + 3] ?? 0;
      if (weight === 0) {
        data[out + 3] = 0;
        continue;
      }
      data[out] = (sums[at] ?? 0) / weight;
      data[out + 1] = (sums[at + 1] ?? 0) / weight;
      data[out + 2] = (sums[at + 2] ?? 0) / weight;
      data[out + 3] = 255 * (faintest + (1 - faintest) * (sums[at + 4] ?? 0));
    }
    sums.fill(0);
  }
}

/** One level of a track. The first also shows when the critical path is on the track. */
export interface Level {
  events: TraceEvent[];
  path: Span[];
}

/** An image with two rows for each level: its events, and its part of the critical path. */
export class Strips {
  readonly canvas = document.createElement("canvas");
  private image = new ImageData(1, 1);
  private strip = new Strip(1);

  /** Draws some levels, as wide as the plot is in the screen's own pixels. It returns each one's events that are wide enough for a label. */
  draw(levels: Level[], scene: Scene, theme: Theme, width: number, labelledFrom: number): TraceEvent[][] {
    if (width !== this.image.width || 2 * levels.length > this.image.height) {
      this.image = new ImageData(width, Math.max(2 * levels.length, 1));
      [this.canvas.width, this.canvas.height] = [width, this.image.height];
      this.strip = new Strip(width);
    }
    const wide = levels.map(({ events, path }, i) => {
      const found = this.addEvents(events, scene, theme, labelledFrom);
      this.strip.moveTo(this.image, 2 * i);
      if (path.length > 0) {
        this.addPath(path, scene, theme);
        this.strip.moveTo(this.image, 2 * i + 1);
      }
      return found;
    });
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    return wide;
  }

  private addEvents(level: TraceEvent[], scene: Scene, theme: Theme, labelledFrom: number): TraceEvent[] {
    const { start, end, length, timePerPixel } = scene.view;
    const scale = this.image.width / length;
    const wide = [];
    for (let i = firstEndingAfter(level, start), event = level[i]; event && event.start <= end; event = level[++i]) {
      const faded = scene.isFaded(event);
      // A match is drawn in full, however short it is. Any other event leaves at least a trace.
      const found = scene.searching && !faded;
      const from = (event.start - start) * scale;
      const to = Math.max((event.end - start) * scale, from + (found ? 1.5 : 0.001));
      const colour = faded ? item(theme.faded, event.category) : item(item(theme.fills, event.category), event.shade);
      this.strip.add(from, to, colour, faded ? 1 : emphasis, event.density, to - from >= outlinedFrom);
      if (event.end - event.start >= labelledFrom * timePerPixel) wide.push(event);
    }
    return wide;
  }

  private addPath(path: Span[], { view }: Scene, theme: Theme): void {
    const scale = this.image.width / view.length;
    for (let i = firstEndingAfter(path, view.start), part = path[i]; part && part.start <= view.end; part = path[++i]) {
      this.strip.add((part.start - view.start) * scale, (part.end - view.start) * scale, theme.critical, 1, 1, false);
    }
  }
}
