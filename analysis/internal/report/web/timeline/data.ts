// A timeline as the server writes it. The fields are documented in ../../timeline.go.

export interface TimelineData {
  offset: number;
  length: number;
  step?: number;
  tracks: { owner: string; name: string; rank: number | null; path?: [start: number, end: number][] }[];
  names: Name[];
  frames: string[];
  events: {
    track: number[];
    depth: number[];
    start: number[];
    duration: number[];
    category: number[];
    name: number[];
    frame: number[];
    id: string[];
    step: (number | null)[];
    merged?: [event: number, count: number, busy: number][];
    launched?: [event: number, launch: number][];
    critical?: number[];
  };
  focus?: Focus;
}

export interface Name {
  label: string;
  full: string;
}

export interface Focus {
  range?: [start: number, end: number];
  event?: string;
  name?: string;
  rank?: number;
  critical?: boolean;
}

/** The categories by their numbers. Each has a class in timeline.css that gives its colour. */
export const categories = [
  { className: "other", label: "other" },
  { className: "kernel", label: "kernel" },
  { className: "comm", label: "communication" },
  { className: "copy", label: "copy or fill" },
  { className: "annotation", label: "annotation" },
  { className: "operator", label: "operator" },
  { className: "runtime", label: "runtime call" },
  { className: "python", label: "Python" },
  { className: "allocation", label: "allocation" },
] as const;
