import { categories } from "./data";
import { shadeCount } from "./recording";

export type Rgb = readonly [red: number, green: number, blue: number];

/** The colours and the font that the style sheet gives a timeline, in forms that a canvas takes. */
export interface Theme {
  font: string;
  page: string;
  ink: string;
  faint: string;
  rule: string;
  accent: string;
  /** The text on an event. */
  label: string;
  critical: Rgb;
  /** By category, and then by shade. */
  fills: Rgb[][];
  /** By category: the fill of an event that is not what the user is looking for. */
  faded: Rgb[];
}

export function readTheme(figure: HTMLElement): Theme {
  const probe = figure.appendChild(document.createElement("span"));
  const resolve = (variable: string, className = ""): string => {
    probe.className = className;
    probe.style.color = `var(${variable})`;
    return getComputedStyle(probe).color;
  };
  const page = resolve("--page");
  const bases = categories.map(({ className }) => toRgb(resolve("--fill", className)));
  const theme: Theme = {
    font: getComputedStyle(figure).fontFamily,
    page,
    ink: resolve("--ink"),
    faint: resolve("--faint"),
    rule: resolve("--rule"),
    accent: resolve("--accent"),
    label: resolve("--on-event"),
    critical: toRgb(resolve("--critical")),
    fills: bases.map((base) => Array.from({ length: shadeCount }, (_, shade) => mix(base, toRgb(page), 0.07 * shade))),
    faded: bases.map((base) => mix(base, toRgb(page), 0.74)),
  };
  probe.remove();
  return theme;
}

/** Calls back when the system's theme changes, or the editor's, which shows in the classes of the body. */
export function watchTheme(changed: () => void, signal: AbortSignal): void {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed, { signal });
  const observer = new MutationObserver(changed);
  observer.observe(document.body, { attributes: true });
  signal.addEventListener("abort", () => {
    observer.disconnect();
  });
}

/** Reads a computed colour, which has the form rgb(1, 2, 3). */
function toRgb(colour: string): Rgb {
  const [red = 0, green = 0, blue = 0] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
  return [red, green, blue];
}

function mix(colour: Rgb, other: Rgb, share: number): Rgb {
  const channel = (i: 0 | 1 | 2): number => colour[i] + (other[i] - colour[i]) * share;
  return [channel(0), channel(1), channel(2)];
}
