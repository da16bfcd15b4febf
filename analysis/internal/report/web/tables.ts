const collator = new Intl.Collator(undefined, { numeric: true });

/** Sorts a table by a column: numbers from the largest, text from A, and the other way round when asked again. Unknown values stay last. */
export function sortBy(heading: HTMLTableCellElement): void {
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
