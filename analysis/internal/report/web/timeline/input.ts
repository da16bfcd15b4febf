// Turns the wheel, the pointer and the keys into changes of a timeline.
import { rulerHeight } from "./layout";
import type { Timeline } from "./timeline";

export const help = "Wheel or W and S zoom. Drag or A and D pan. Shift-drag, or a drag on the ruler, measures. F fits the selection, 0 shows all, and / searches.";

export const zoomStep = 1.6;
const panStep = 0.2; // Of the width.
const scrollStep = 60; // In pixels.
const dragFrom = 4; // A pointer that moves fewer pixels than this has clicked.
/** For this many milliseconds after the page has scrolled, the wheel goes on scrolling it over the timeline. */
const scrollingFor = 400;

export function listen(timeline: Timeline, canvas: HTMLCanvasElement, signal: AbortSignal): void {
  listenToWheel(timeline, canvas, signal);
  listenToPointer(timeline, canvas, signal);
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !press(timeline, event)) return;
    event.preventDefault();
    event.stopPropagation();
    timeline.changed();
  });
}

function listenToWheel(timeline: Timeline, canvas: HTMLCanvasElement, signal: AbortSignal): void {
  const { view } = timeline.scene;
  let scrolledAt = -Infinity;
  document.addEventListener("scroll", ({ timeStamp }) => (scrolledAt = timeStamp), { signal, passive: true });
  const turned = (event: WheelEvent): void => {
    const pixelsPerLine = 16;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : pixelsPerLine;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan(unit * (event.deltaX || event.deltaY));
    } else {
      const scrolls = event.offsetX < view.left || event.timeStamp - scrolledAt < scrollingFor || (event.deltaY > 0 && view.showsAll);
      if (scrolls && !event.ctrlKey) return;
      // A pinch on a touchpad comes as small turns with Ctrl held.
      const speed = event.ctrlKey && Math.abs(event.deltaY) < 50 ? 0.01 : 0.003;
      view.zoom(Math.exp(speed * unit * event.deltaY), view.time(event.offsetX));
    }
    event.preventDefault();
    timeline.hover(event.offsetX, event.offsetY);
  };
  canvas.addEventListener("wheel", turned, { passive: false });
}

function listenToPointer(timeline: Timeline, canvas: HTMLCanvasElement, signal: AbortSignal): void {
  const { scene } = timeline;
  let drag: { x: number; y: number; moved: boolean; measuresFrom?: number } | undefined;

  canvas.addEventListener("pointerdown", ({ button, pointerId, shiftKey, offsetX: x, offsetY: y }) => {
    if (button !== 0) return;
    canvas.setPointerCapture(pointerId);
    drag = { x, y, moved: false, measuresFrom: shiftKey || y < rulerHeight ? timeline.snappedTime(x, y) : undefined };
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    if (!drag) {
      timeline.hover(x, y);
      return;
    }
    if (!drag.moved && Math.hypot(x - drag.x, y - drag.y) < dragFrom) return;
    if (drag.measuresFrom === undefined) {
      scene.view.pan(drag.x - x);
      timeline.scrollBy(drag.y - y);
    } else {
      const to = timeline.snappedTime(x, y);
      scene.measured = { start: Math.min(drag.measuresFrom, to), end: Math.max(drag.measuresFrom, to) };
    }
    drag = { ...drag, x, y, moved: true };
    timeline.leave();
  });
  canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    if (drag && !drag.moved) timeline.click(offsetX, offsetY);
    drag = undefined;
  });
  window.addEventListener("pointercancel", () => (drag = undefined), { signal });
  canvas.addEventListener("pointerleave", () => {
    timeline.leave();
  });
  canvas.addEventListener("dblclick", ({ offsetX }) => {
    if (offsetX >= scene.view.left) timeline.fitSelection();
  });
}

/** Does what a key stands for, and reports whether it stands for anything. */
function press(timeline: Timeline, { key, shiftKey }: KeyboardEvent): boolean {
  const { scene } = timeline;
  const { view } = scene;
  const direction = ["a", "arrowleft", "arrowup"].includes(key.toLowerCase()) ? -1 : 1;
  switch (key.toLowerCase()) {
    case "w":
    case "+":
    case "=":
      view.zoom(1 / zoomStep, timeline.pointedTime);
      break;
    case "s":
    case "-":
      view.zoom(zoomStep, timeline.pointedTime);
      break;
    case "a":
    case "d":
    case "arrowleft":
    case "arrowright":
      if (shiftKey) timeline.selectNeighbour(direction);
      else view.pan(direction * panStep * view.width);
      break;
    case "arrowup":
    case "arrowdown":
      timeline.scrollBy(direction * scrollStep);
      break;
    case "0":
    case "home":
      view.showAll();
      break;
    case "f":
      timeline.fitSelection();
      break;
    case "/":
      timeline.toolbar.focusSearch();
      break;
    case "enter":
      timeline.openSelected();
      break;
    case "escape":
      [scene.selected, scene.measured] = [undefined, undefined];
      break;
    default:
      return false;
  }
  return true;
}
