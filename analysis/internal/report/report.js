// Sorts tables and zooms flame graphs. It listens on the document, so the content may be replaced.
(() => {
  "use strict";

  const collator = new Intl.Collator(undefined, { numeric: true });

  /**
   * Sorts by a column: numbers from the largest, text from A, and the other way round when asked again.
   * Unknown values stay last.
   * @param {HTMLTableCellElement} heading
   */
  function sort(heading) {
    const body = heading.closest("table")?.tBodies[0];
    if (!body) return;
    const numeric = heading.classList.contains("number");
    const previous = heading.getAttribute("aria-sort");
    const descending = previous ? previous === "ascending" : numeric;
    for (const other of heading.parentElement?.children ?? []) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const keyed = Array.from(body.rows, (row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: (numeric ? cell?.dataset.key : cell?.textContent) ?? "" };
    });
    keyed.sort((a, b) => {
      if (a.key === "" || b.key === "") return Number(a.key === "") - Number(b.key === "");
      const order = numeric ? Number(a.key) - Number(b.key) : collator.compare(a.key, b.key);
      return descending ? -order : order;
    });
    for (const { row } of keyed) body.append(row);
  }

  /**
   * Gives a frame the whole width of its graph.
   * @param {SVGSVGElement} target
   */
  function zoom(target) {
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

  document.addEventListener("click", (event) => {
    if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
    const heading = event.target.closest("th");
    if (heading) sort(heading);
    const frame = event.target.closest(".frame");
    if (frame instanceof SVGSVGElement) zoom(frame);
  });
})();
