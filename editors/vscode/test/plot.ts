import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { eventually } from "./browser";

/** Reads a timeline as its user sees it. Times are nanoseconds from the start of the trace. */
export class Plot {
  readonly canvas: Locator;
  readonly selection: Locator;

  constructor(readonly figure: Locator) {
    this.canvas = figure.locator("canvas");
    this.selection = figure.locator(".selection");
  }

  async view(): Promise<{ from: number; to: number; left: number }> {
    await this.canvas.waitFor();
    const [from = NaN, to = NaN, left = NaN] = await Promise.all(["from", "to", "left"].map(async (name) => Number(await this.figure.getAttribute(`data-${name}`))));
    return { from, to, left };
  }

  /** Waits until the time in view passes a test, and returns it. */
  shows(test: (from: number, to: number) => boolean): Promise<{ from: number; to: number }> {
    return eventually(async () => {
      const { from, to } = await this.view();
      assert.ok(test(from, to), `the timeline shows ${String(from)} to ${String(to)}`);
      return { from, to };
    });
  }

  /** Returns the point of the canvas that is at a time, on the first level of the first track. */
  async at(time: number): Promise<{ x: number; y: number }> {
    const { from, to, left } = await this.view();
    const width = (await this.canvas.boundingBox())?.width ?? NaN;
    return { x: left + ((time - from) / (to - from)) * (width - left), y: 35 };
  }

  /** Selects the first event whose name has a text. */
  async find(text: string): Promise<void> {
    await this.figure.getByRole("searchbox").fill(text);
    await this.figure.getByRole("searchbox").press("Enter");
  }
}
