import { categories, type Name, type TimelineData } from "./data";

/** A stretch of time, in nanoseconds from the start of the trace. */
export interface Span {
  start: number;
  end: number;
}

/** One event, or several short ones that the server merged. */
export interface TraceEvent extends Span {
  /** Empty for merged events. */
  id: string;
  name: Name;
  frame: string;
  category: number;
  /** Varies with the name, so that neighbours of one category differ in shade. */
  shade: number;
  step: number | null;
  track: Track;
  depth: number;
  count: number;
  /** The share of its time that merged events cover. */
  density: number;
  critical: boolean;
  launch?: TraceEvent;
}

export interface Track {
  /** Names the track in every window of its trace. */
  key: string;
  owner: string;
  name: string;
  rank: number | null;
  /** The events of each depth, in order of time. */
  levels: TraceEvent[][];
  /** When the critical path is on this track. */
  path: Span[];
}

export const shadeCount = 5;

/** The events of one window. */
export class Recording implements Span {
  readonly start: number;
  readonly end: number;
  readonly step?: number;
  readonly tracks: Track[];
  readonly events: TraceEvent[] = [];
  readonly merged: TraceEvent[] = [];
  /** The device work whose launch call is in the window. */
  readonly launched: TraceEvent[] = [];

  constructor({ offset, length, step, tracks, names, frames, events }: TimelineData) {
    [this.start, this.end, this.step] = [offset, offset + length, step];
    this.tracks = tracks.map(({ path = [], ...track }) => ({
      ...track,
      key: `${track.owner} ${track.name}`,
      levels: [],
      path: path.map(([start, end]) => ({ start: offset + start, end: offset + end })),
    }));
    const shades = names.map(({ full }) => shadeOf(full));
    for (const [i, relativeStart] of events.start.entries()) {
      const [track, depth, name] = [item(this.tracks, item(events.track, i)), item(events.depth, i), item(events.name, i)];
      const start = offset + relativeStart;
      const event: TraceEvent = {
        start,
        end: start + item(events.duration, i),
        id: item(events.id, i),
        name: item(names, name),
        frame: item(frames, item(events.frame, i)),
        category: item(events.category, i),
        shade: item(shades, name),
        step: item(events.step, i),
        track,
        depth,
        count: 1,
        density: 1,
        critical: false,
        launch: undefined,
      };
      while (track.levels.length <= depth) track.levels.push([]);
      item(track.levels, depth).push(event);
      this.events.push(event);
    }
    for (const [i, count, busy] of events.merged ?? []) {
      const event = item(this.events, i);
      [event.count, event.density] = [count, Math.min(busy / Math.max(event.end - event.start, 1), 1)];
      this.merged.push(event);
    }
    for (const [i, launch] of events.launched ?? []) {
      item(this.events, i).launch = item(this.events, launch);
      this.launched.push(item(this.events, i));
    }
    for (const i of events.critical ?? []) item(this.events, i).critical = true;
  }

  covers({ start, end }: Span): boolean {
    return this.start <= start && end <= this.end;
  }

  find(id: string | undefined): TraceEvent | undefined {
    return id ? this.events.find((event) => event.id === id) : undefined;
  }

  /** Returns the device work that an event is or that was launched under it. */
  workOf(event: TraceEvent): TraceEvent[] {
    if (event.launch) return [event];
    return this.launched.filter(({ launch }) => launch?.track === event.track && event.start <= launch.start && launch.end <= event.end);
  }
}

export function isPython(track: Track): boolean {
  return categories[track.levels[0]?.[0]?.category ?? 0]?.className === "python";
}

/** Returns the index of the first of some spans in order that ends at or after a time. */
export function firstEndingAfter(level: Span[], time: number): number {
  let [low, high] = [0, level.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (item(level, middle).end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns the event of a level that is nearest to a time, if it is within a tolerance. */
export function eventNear(level: TraceEvent[], time: number, tolerance: number): TraceEvent | undefined {
  const after = firstEndingAfter(level, time);
  const distance = (event: TraceEvent): number => Math.max(event.start - time, time - event.end, 0);
  return level
    .slice(Math.max(after - 1, 0), after + 1)
    .filter((event) => distance(event) <= tolerance)
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** Returns an item that must be there. */
export function item<T>(list: ArrayLike<T>, index: number): T {
  const found = list[index];
  if (found === undefined) throw new RangeError(`A list of the timeline has no item ${String(index)}.`);
  return found;
}

function shadeOf(name: string): number {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash % shadeCount;
}
