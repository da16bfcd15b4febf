import type { Track } from "./recording";

// In CSS pixels.
export const rulerHeight = 22;
export const levelHeight = 18;
const headingHeight = 18;
const trackGap = 2;
const ownerGap = 6;

/** Where a track is, counted from the top of the first. */
export interface Lane {
  track: Track;
  top: number;
  /** How many levels are shown. */
  levels: number;
  folded: boolean;
  /** Set on the first track of a rank's device or host: the top of the group, its heading included. */
  groupTop?: number;
}

/** Stacks the tracks. On a narrow canvas each device or host has a heading, and on a wide one its name stands beside its first track. */
export class Layout {
  readonly lanes: Lane[] = [];
  readonly height: number;
  private readonly byKey = new Map<string, Lane>();

  /** Depths has the levels to leave room for, by a track's key, so that the tracks stay put when the window's detail changes. */
  constructor(
    tracks: Track[],
    depths: Map<string, number>,
    folded: Set<string>,
    readonly headings: boolean,
  ) {
    let top = 0;
    for (const track of tracks) {
      const lane: Lane = { track, top, levels: Math.max(depths.get(track.key) ?? 0, track.levels.length, 1), folded: folded.has(track.key) };
      if (lane.folded) lane.levels = 1;
      if (track.owner !== this.lanes.at(-1)?.track.owner) {
        lane.groupTop = this.lanes.length === 0 ? 0 : top + ownerGap / 2 - trackGap;
        lane.top = lane.groupTop + (headings && track.owner ? headingHeight : ownerGap / 2 + 1);
      }
      top = lane.top + lane.levels * levelHeight + trackGap;
      this.lanes.push(lane);
      this.byKey.set(track.key, lane);
    }
    this.height = top + trackGap;
  }

  laneOf(track: Track): Lane | undefined {
    return this.byKey.get(track.key);
  }

  /** Returns the top of a level. That of a folded track's first level stands for the others. */
  topOf(track: Track, depth: number): number {
    const lane = this.laneOf(track);
    return lane ? lane.top + Math.min(depth, lane.levels - 1) * levelHeight : 0;
  }

  at(y: number): { lane: Lane; depth: number } | undefined {
    const lane = this.lanes.find(({ top, levels }) => top <= y && y < top + levels * levelHeight);
    return lane && { lane, depth: Math.floor((y - lane.top) / levelHeight) };
  }
}
