// Numbers as the server writes them in tables.

/** Writes nanoseconds with three significant digits: "412 ms". */
export function duration(ns: number): string {
  let [value, unit] = [ns, "ns"];
  for (const larger of ["µs", "ms", "s"]) {
    if (Math.abs(value) < 999.5) break;
    [value, unit] = [value / 1000, larger];
  }
  if (unit === "ns" || Math.abs(value) >= 99.95) return `${value.toFixed(0)} ${unit}`;
  return `${value.toFixed(Math.abs(value) < 9.995 ? 2 : 1)} ${unit}`;
}

const formats = new Map<number, Intl.NumberFormat>();

/** Writes a time from the start of the trace in milliseconds, with the digits that tell apart times a resolution apart. */
export function time(ns: number, resolution = 1000): string {
  const decimals = Math.min(Math.max(6 - Math.floor(Math.log10(resolution)), 0), 6);
  const format = formats.get(decimals) ?? new Intl.NumberFormat("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  formats.set(decimals, format);
  return `${format.format(Math.max(ns, 0) / 1e6)} ms`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}
