// The words that a timeline shows beside its picture. Names come from a trace, so they only ever become text nodes.
import { categories } from "./data";
import { duration, plural, time } from "./format";
import { item, type Recording, type Span, type TraceEvent } from "./recording";

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className: string, ...children: (Node | string)[]): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function joined(...facts: (string | false)[]): string {
  return facts.filter(Boolean).join(" · ");
}

export function describeEvent(event: TraceEvent, recording: Recording): HTMLElement[] {
  const { name, start, end, count, step, track } = event;
  const length = end - start;
  const lines = [
    count === 1
      ? joined(duration(length), item(categories, event.category).label, `at ${time(start)}`, step !== null && `step ${String(step)}`)
      : joined(`${plural(count, "merged event")} in ${duration(length)}`, `busy for ${duration(length * event.density)}`, `at ${time(start)}`),
    joined(track.owner, track.name, event.id, event.critical && (count === 1 ? "on the critical path" : "partly on the critical path")),
    describeLaunch(event, recording),
    event.frame && event.frame !== name.label ? `in ${event.frame}` : "",
  ];
  return [
    element("b", "", name.label),
    ...lines.filter(Boolean).map((line) => element("span", "", line)),
    ...(name.full === name.label ? [] : [element("code", "", name.full)]),
  ];
}

function describeLaunch(event: TraceEvent, recording: Recording): string {
  const { launch } = event;
  if (launch) {
    const caller = launch.track.levels[launch.depth - 1]?.findLast(({ start, end }) => start <= launch.start && launch.end <= end);
    return `launched ${duration(Math.max(event.start - launch.start, 0))} earlier by ${caller?.count === 1 ? caller.name.label : launch.name.label}`;
  }
  const work = recording.workOf(event);
  return work.length === 0 ? "" : `launched ${plural(work.length, "device event")} of those shown, ${duration(sum(work))}`;
}

export function describeSpan({ start, end }: Span): HTMLElement[] {
  const resolution = Math.min((end - start) / 10, 1000);
  return [element("b", "", duration(end - start)), element("span", "", `from ${time(start, resolution)} to ${time(end, resolution)}`)];
}

/** Says how many events match a search, and which of them is selected. */
export function describeMatches(matches: TraceEvent[], selected: TraceEvent | undefined, recording: Recording): string {
  const count = matches.reduce((total, event) => total + event.count, 0);
  const position = selected ? matches.indexOf(selected) + 1 : 0;
  const found = position > 0 && count === matches.length ? `${String(position)} of ${plural(count, "event")}` : plural(count, "event");
  return joined(found, recording.merged.length > 0 && "more may be among merged events");
}

function sum(events: TraceEvent[]): number {
  return events.reduce((total, { start, end }) => total + end - start, 0);
}
