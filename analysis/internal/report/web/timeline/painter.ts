import { duration, time } from "./format";
import { type Lane, type Layout, levelHeight, rulerHeight } from "./layout";
import { item, type TraceEvent, type Track } from "./recording";
import type { Scene } from "./scene";
import { Strips } from "./strips";
import type { Theme } from "./theme";

// In CSS pixels.
const labelledFrom = 30;
const criticalHeight = 3;
const tickSpacing = 90;
const padding = 4;
const foldMarkWidth = 11;

/** Up to this many launches in view, each has its arrow. With more, only those of the hovered and the selected event do. */
const mostUnaskedArrows = 12;
const mostArrows = 300;

/** Draws a scene on a canvas. */
export class Painter {
  private readonly context: CanvasRenderingContext2D;
  private readonly strips = new Strips();
  private readonly textWidths = new Map<string, number>();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly scene: Scene,
    public theme: Theme,
  ) {
    const context = canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("This browser cannot draw on a canvas.");
    this.context = context;
  }

  /** Returns the width that the tracks' names need, with their owners' beside them and without. */
  nameWidths(tracks: Track[]): { withOwners: number; alone: number } {
    this.setFont();
    const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, this.widthOf(text)), 0);
    const alone = Math.ceil(widest(tracks.map(({ name }) => name))) + foldMarkWidth + 2 * padding;
    return { alone, withOwners: alone + Math.ceil(widest(tracks.map(({ owner }) => owner))) + 2 * padding };
  }

  /** Draws all that is in view. Scrolled is how far the tracks are scrolled up under the ruler. */
  paint(layout: Layout, scrolled: number, width: number, height: number): void {
    const { canvas, context, scene } = this;
    const [pixelWidth, pixelHeight] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) [canvas.width, canvas.height] = [pixelWidth, pixelHeight];
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.setFont();
    this.fill(this.theme.page, 0, 0, width, height);
    this.drawRuler(height);

    const top = rulerHeight - scrolled; // Where the first track begins.
    const lanes = layout.lanes.filter((lane) => top + lane.top + lane.levels * levelHeight > rulerHeight && top + (lane.groupTop ?? lane.top) < height);
    this.clipped(0, width, height, () => {
      for (const lane of lanes) this.drawNames(lane, top, layout.headings);
    });
    this.clipped(scene.view.left, scene.view.width, height, () => {
      this.drawEvents(lanes, top, height);
      const topOf = (event: TraceEvent): number => top + layout.topOf(event.track, event.depth);
      this.drawArrows(topOf);
      if (scene.hovered) this.outline(scene.hovered, topOf(scene.hovered), 1);
      if (scene.selected) this.outline(scene.selected, topOf(scene.selected), 2);
    });
    this.drawMeasure(height);
    if (top + layout.height > height + levelHeight / 2) this.drawMoreBelow(width, height);
  }

  /** Says that tracks are scrolled out of view, since many systems hide their scroll bars. */
  private drawMoreBelow(width: number, height: number): void {
    const label = "↓ more below";
    const boxWidth = this.widthOf(label) + 3 * padding;
    this.fill(this.theme.rule, width - boxWidth, height - levelHeight, boxWidth, levelHeight);
    this.text(label, this.theme.ink, width - boxWidth + 1.5 * padding, height - levelHeight / 2);
  }

  private drawRuler(height: number): void {
    const { view } = this.scene;
    const least = Math.max(tickSpacing * view.timePerPixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    for (let tick = Math.ceil(view.start / step); tick * step <= view.end && tick < view.start / step + view.width; tick++) {
      const [x, label] = [Math.round(view.x(tick * step)), time(tick * step, step)];
      this.context.globalAlpha = 0.5;
      this.fill(this.theme.rule, x, rulerHeight, 1, height);
      this.context.globalAlpha = 1;
      this.fill(this.theme.rule, x, padding, 1, rulerHeight - padding);
      if (x + padding + this.context.measureText(label).width <= view.left + view.width) this.text(label, this.theme.faint, x + padding, rulerHeight / 2);
    }
    this.fill(this.theme.rule, 0, rulerHeight - 1, view.left + view.width, 1);
    this.text(this.fitted(`↔ ${duration(view.length)}`, view.left - 2 * padding), this.theme.ink, padding, rulerHeight / 2);
  }

  private drawNames({ track, top: laneTop, groupTop, levels, folded }: Lane, top: number, headings: boolean): void {
    const { left, width } = this.scene.view;
    // A deep track keeps its name in view while it scrolls under the ruler.
    const middle = Math.min(Math.max(top + laneTop, rulerHeight), top + laneTop + (levels - 1) * levelHeight) + levelHeight / 2;
    const name = this.fitted(track.name, left - foldMarkWidth - 2 * padding);
    this.text(name, this.theme.faint, left - foldMarkWidth - padding - this.widthOf(name), middle);
    if (folded || levels > 1) this.text(folded ? "▸" : "▾", this.theme.ink, left - foldMarkWidth, middle);
    if (groupTop === undefined) return;
    if (groupTop > 0) this.fill(this.theme.rule, 0, top + groupTop, left + width, 1);
    this.text(track.owner, this.theme.ink, padding, headings ? top + (groupTop + laneTop) / 2 + 1 : middle);
  }

  private drawEvents(lanes: Lane[], top: number, height: number): void {
    const { context, scene } = this;
    const rows = lanes
      .flatMap(({ track, levels, top: laneTop }) =>
        track.levels.slice(0, levels).map((events, depth) => ({ events, path: depth === 0 ? track.path : [], y: top + laneTop + depth * levelHeight })),
      )
      .filter(({ y }) => y + levelHeight > rulerHeight && y < height);
    const pixels = Math.max(Math.round(scene.view.width * devicePixelRatio), 1);
    const wide = this.strips.draw(rows, scene, this.theme, pixels, labelledFrom);
    context.imageSmoothingEnabled = false;
    for (const [i, { y, path }] of rows.entries()) {
      const stretch = (row: number, from: number, tall: number): void => {
        context.drawImage(this.strips.canvas, 0, row, pixels, 1, scene.view.left, from, scene.view.width, tall);
      };
      stretch(2 * i, y, levelHeight - 1);
      if (path.length > 0) stretch(2 * i + 1, y + levelHeight - 1 - criticalHeight, criticalHeight);
      for (const event of item(wide, i)) this.drawLabel(event, y);
    }
  }

  private drawLabel(event: TraceEvent, y: number): void {
    const { view } = this.scene;
    const from = Math.max(view.x(event.start), view.left) + padding;
    const room = Math.min(view.x(event.end), view.left + view.width) - from - padding / 2;
    const label = event.count > 1 && !event.name.label.endsWith(" events") ? `${String(event.count)} × ${event.name.label}` : event.name.label;
    const pale = this.scene.isFaded(event) || event.density < 0.5;
    const colour = pale ? this.theme.faint : this.theme.label;
    const middle = y + levelHeight / 2 - 1;
    this.text(this.fitted(label, room), colour, from, middle);
    const durationWidth = 56;
    if (room > this.widthOf(label) + durationWidth && event.count === 1) {
      this.context.globalAlpha = 0.7;
      this.text(duration(event.end - event.start), colour, from + this.widthOf(label) + 2 * padding, middle);
      this.context.globalAlpha = 1;
    }
  }

  private drawArrows(topOf: (event: TraceEvent) => number): void {
    const { context, scene } = this;
    const { view, recording } = scene;
    const inView = (work: TraceEvent): boolean => view.overlaps({ start: work.start, end: work.start }) || (!!work.launch && view.overlaps(work.launch));
    const draw = (all: TraceEvent[], alpha: number): void => {
      context.beginPath();
      for (const work of all) {
        if (!work.launch) continue;
        const upwards = topOf(work) < topOf(work.launch);
        const [fromX, fromY] = [view.x(work.launch.start), topOf(work.launch) + levelHeight / 2];
        arrow(context, fromX, fromY, view.x(work.start), topOf(work) + (upwards ? levelHeight - 1 : 0));
      }
      [context.strokeStyle, context.lineWidth, context.globalAlpha] = [this.theme.ink, 1, alpha];
      context.stroke();
      context.globalAlpha = 1;
    };
    const asked = [scene.selected, scene.hovered].flatMap((event) => (event ? recording.workOf(event).filter(inView) : []));
    if (asked.length > 0 && asked.length <= mostArrows) {
      draw(asked, asked.length > mostUnaskedArrows ? 0.3 : 0.9);
      return;
    }
    // An arrow with one end far out of view is a line across the whole plot, which helps only when it is asked for.
    const whole = recording.launched.filter((work) => work.launch && work.launch.start >= view.start && work.start <= view.end);
    if (whole.length <= mostUnaskedArrows) draw(whole, 0.3);
  }

  private outline(event: TraceEvent, y: number, thickness: number): void {
    const { view } = this.scene;
    const from = Math.max(view.x(event.start), -padding);
    const to = Math.min(view.x(event.end), view.left + view.width + padding);
    [this.context.strokeStyle, this.context.lineWidth] = [this.theme.ink, thickness];
    if (view.overlaps(event)) this.context.strokeRect(from, y, Math.max(to - from, 1), levelHeight - 1);
  }

  private drawMeasure(height: number): void {
    const { measured, view } = this.scene;
    if (!measured || !view.overlaps(measured)) return;
    const right = view.left + view.width;
    const [from, to] = [Math.max(view.x(measured.start), view.left), Math.min(view.x(measured.end), right)];
    this.context.globalAlpha = 0.14;
    this.fill(this.theme.accent, from, 0, to - from, height);
    this.context.globalAlpha = 1;
    for (const x of [from, to]) this.fill(this.theme.accent, Math.round(x), 0, 1, height);
    const label = duration(measured.end - measured.start);
    const width = this.context.measureText(label).width + 3 * padding;
    const x = Math.min(Math.max((from + to - width) / 2, view.left), right - width);
    this.fill(this.theme.accent, x, 2, width, rulerHeight - 5);
    this.text(label, this.theme.page, x + 1.5 * padding, rulerHeight / 2);
  }

  /** Draws below the ruler, and between two edges. */
  private clipped(left: number, width: number, height: number, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, rulerHeight, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }

  private setFont(): void {
    this.context.font = `11px ${this.theme.font}`;
    this.context.textBaseline = "middle";
  }

  private fill(colour: string, x: number, y: number, width: number, height: number): void {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  private text(text: string, colour: string, x: number, y: number): void {
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y);
  }

  private widthOf(text: string): number {
    let width = this.textWidths.get(text);
    if (width === undefined) this.textWidths.set(text, (width = this.context.measureText(text).width));
    return width;
  }

  /** Cuts a text to a width. Too little of it to be read is none. */
  private fitted(text: string, room: number): string {
    if (this.widthOf(text) <= room) return text;
    const shortest = 3;
    for (let length = Math.floor((text.length * room) / this.widthOf(text)); length >= shortest; length--) {
      const cut = `${text.slice(0, length)}…`;
      if (this.widthOf(cut) <= room) return cut;
    }
    return "";
  }
}

function arrow(context: CanvasRenderingContext2D, fromX: number, fromY: number, toX: number, toY: number): void {
  const [angle, headLength, headAngle] = [Math.atan2(toY - fromY, toX - fromX), 6, 0.45];
  context.moveTo(fromX, fromY);
  context.lineTo(toX, toY);
  for (const side of [-headAngle, headAngle]) {
    context.moveTo(toX, toY);
    context.lineTo(toX - headLength * Math.cos(angle + side), toY - headLength * Math.sin(angle + side));
  }
}
