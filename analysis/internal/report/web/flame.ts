/** Gives a frame the whole width of its flame graph. */
export function zoomTo(target: SVGSVGElement): void {
  const left = Number(target.dataset.x);
  const span = Number(target.dataset.width);
  const pixels = target.ownerSVGElement?.clientWidth ?? 0;
  let height = 0;
  for (const frame of target.parentNode?.children ?? []) {
    if (!(frame instanceof SVGSVGElement)) continue;
    const start = (Number(frame.dataset.x) - left) / span;
    const x = Math.max(start, 0);
    const width = Math.min(start + Number(frame.dataset.width) / span, 1) - x;
    frame.classList.toggle("outside", width < 1e-7);
    frame.classList.toggle("narrow", width * pixels < 24);
    frame.classList.toggle("caller", frame.y.baseVal.value < target.y.baseVal.value);
    frame.setAttribute("x", `${String(100 * x)}%`);
    frame.setAttribute("width", `${String(100 * Math.max(width, 0))}%`);
    if (width >= 0.0005) height = Math.max(height, frame.y.baseVal.value + frame.height.baseVal.value + 1);
  }
  target.ownerSVGElement?.setAttribute("height", String(height));
}
