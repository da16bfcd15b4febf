// The timeline of the self-contained report, in Chromium. The trace is made here, so the tests know where each event is.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { eventually } from "./browser";
import { Plot } from "./plot";
import { Report, traceEvent } from "./report";

const ms = 1e6;
const markup = "</script><img src=x>";

// A step of 10 ms. The device runs from 2 to 4 ms and from 7 to 9 ms.
const events = [
  traceEvent("user_annotation", "ProfilerStep#1", 1, 1000, 10_000),
  traceEvent("cpu_op", "aten::mm", 1, 2000, 500),
  traceEvent("cuda_runtime", "cudaLaunchKernel", 1, 2100, 100, 1),
  traceEvent("kernel", "gemm", 7, 3000, 2000, 1),
  traceEvent("cuda_runtime", "cudaLaunchKernel", 1, 7500, 100, 2),
  traceEvent("kernel", markup, 7, 8000, 2000, 2),
];

describe("the report's timeline", () => {
  const report = new Report();
  let plot: Plot;
  before(async () => {
    await report.open(events, "  step: {verb: tracks}\n  idle: {verb: gaps}\n");
    plot = new Plot(report.page.locator(".timeline"));
  });
  after(() => report.close());

  /** Returns a point of the canvas as the mouse takes it. */
  async function onPage(time: number): Promise<[x: number, y: number]> {
    await plot.canvas.scrollIntoViewIfNeeded();
    const [{ x, y }, box] = [await plot.at(time), await plot.canvas.boundingBox()];
    return [(box?.x ?? NaN) + x, (box?.y ?? NaN) + y];
  }

  async function colourAt(time: number): Promise<number[]> {
    const { x, y } = await plot.at(time);
    return report.page.evaluate(`Array.from(document.querySelector("canvas").getContext("2d").getImageData(${String(x)}, ${String(y)}, 1, 1).data.slice(0, 3))`);
  }

  it("paints a kernel where it ran, in either theme", async () => {
    await plot.shows((from, to) => from === 0 && to === 10 * ms);
    assert.deepEqual(await colourAt(5.5 * ms), [255, 255, 255]);
    const [red = 0, , blue = 0] = await colourAt(3.5 * ms);
    assert.ok(blue > red + 50, "the kernel is blue");
    await report.page.emulateMedia({ colorScheme: "dark" });
    await eventually(async () => {
      assert.deepEqual(await colourAt(5.5 * ms), [0x17, 0x19, 0x1d]);
    });
  });

  it("says on hover what an event is, and who launched it", async () => {
    await plot.canvas.hover({ position: await plot.at(3 * ms) });
    await plot.figure.locator(".tooltip", { hasText: /gemm.*2\.00 ms.*launched 900 µs earlier by aten::mm/ }).waitFor();
  });

  it("measures a gap from edge to edge", async () => {
    const { mouse, keyboard } = report.page;
    const [[fromX, y], [toX]] = [await onPage(4 * ms), await onPage(7 * ms)];
    await keyboard.down("Shift");
    await mouse.move(fromX + 2, y);
    await mouse.down();
    await mouse.move(toX - 2, y, { steps: 3 });
    await mouse.up();
    await keyboard.up("Shift");
    await plot.selection.filter({ hasText: "3.00 msfrom 4.000 ms to 7.000 ms" }).waitFor();
  });

  it("zooms around the pointer, and pans by a drag and by keys", async () => {
    const { mouse, keyboard } = report.page;
    const [x, y] = await onPage(8 * ms);
    await mouse.move(x, y);
    await keyboard.down("Control"); // The page has just scrolled, and a plain turn would go on with that.
    await mouse.wheel(0, -400);
    await keyboard.up("Control");
    const zoomed = await plot.shows((from, to) => to - from < 5 * ms);
    assert.ok(Math.abs((await onPage(8 * ms))[0] - x) < 2, "the time under the pointer stays there");

    await mouse.down();
    await mouse.move(x + 100, y, { steps: 3 });
    await mouse.up();
    const dragged = await plot.shows((from) => from < zoomed.from - 0.1 * ms);
    await keyboard.press("d");
    await plot.shows((from) => from > dragged.from);
    await keyboard.press("0");
    await plot.shows((from, to) => to - from === 10 * ms);
  });

  it("finds a name, and shows markup in it as text", async () => {
    await plot.find("IMG");
    await plot.figure.getByText("1 of 1 event").waitFor();
    assert.equal(await plot.selection.locator("b").textContent(), markup);
    assert.equal(await report.page.locator("img").count(), 0);
  });

  it("shows a gap from its row", async () => {
    await report.page.getByRole("link", { name: "Show on the timeline" }).click();
    await plot.selection.filter({ hasText: "from 4.000 ms to 7.000 ms" }).waitFor();
    await plot.shows((from, to) => from > ms && to < 10 * ms);
  });

  it("has complained of nothing", () => {
    assert.deepEqual(report.errors, []);
  });
});
