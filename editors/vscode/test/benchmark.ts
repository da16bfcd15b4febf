// Measures how long Chromium takes to redraw a timeline of 50,000 events, without a GPU.
import { Report, traceEvent } from "./report";

const eventCount = 50_000;
const frames = 200;

/** Returns a step with operators four deep on two threads, whose launch calls feed four streams. */
function step(): object[] {
  const events = [];
  let at = 0;
  for (let id = 1; events.length + 7 <= eventCount; id++) {
    const [thread, length] = [1 + (id % 2), 20 + ((id * 37) % 200)];
    for (let depth = 0; depth < 4; depth++) {
      events.push(traceEvent("cpu_op", `aten::op_${String((id + depth) % 90)}`, thread, at + depth, length - 2 * depth));
    }
    events.push(traceEvent("cuda_runtime", "cudaLaunchKernel", thread, at + 5, 6, id));
    events.push(traceEvent("kernel", `kernel_${String(id % 60)}`, 7 + (id % 4), at + 15, length, id));
    at += length + 3;
  }
  while (events.length < eventCount - 1) events.push(traceEvent("cpu_op", "aten::empty", 1, (at += 2), 1));
  return [traceEvent("user_annotation", "ProfilerStep#1", 1, 0, at + 500), ...events];
}

/**
 * Runs in the page. It presses keys that move the view, and times each frame's drawing up to reading a pixel back,
 * which makes the browser finish its painting.
 */
const measure = (keys: string[]): string => `(async () => {
  const canvas = document.querySelector("canvas");
  const request = window.requestAnimationFrame.bind(window);
  const times = [];
  for (let frame = 0; frame < ${String(frames)}; frame++) {
    await new Promise((drawn) => {
      window.requestAnimationFrame = (draw) => request((now) => {
        const started = performance.now();
        draw(now);
        canvas.getContext("2d").getImageData(0, 0, 1, 1);
        drawn(times.push(performance.now() - started));
      });
      const keys = ${JSON.stringify(keys)};
      canvas.dispatchEvent(new KeyboardEvent("keydown", { key: keys[frame % keys.length] }));
    });
  }
  window.requestAnimationFrame = request;
  return times.sort((a, b) => a - b);
})()`;

const times = (key: string, count: number): string[] => Array<string>(count).fill(key);

const scenarios = {
  "all events in view": ["0"],
  "zooming in 2,000 times and out": [...times("w", 16), ...times("s", 16)],
};

async function main(): Promise<void> {
  const report = new Report();
  try {
    console.log("| Pixel ratio | View | Median ms | 95th percentile ms |\n|--:|---|--:|--:|");
    for (const scale of [1, 2]) {
      await report.open(step(), "  step: {verb: tracks}\n", { scale });
      await report.page.getByText(`${eventCount.toLocaleString("en-US")} events`).waitFor();
      for (const [name, keys] of Object.entries(scenarios)) {
        const sorted = await report.page.evaluate<number[]>(measure(keys));
        const at = (share: number): string => sorted[Math.floor(share * sorted.length)]?.toFixed(1) ?? "";
        console.log(`| ${String(scale)} | ${name} | ${at(0.5)} | ${at(0.95)} |`);
      }
      await report.page.close();
    }
  } finally {
    await report.close();
  }
}

void main();
