// Which tasks and samples the filters leave. A cell is the verdicts of one run's samples of a task.

function tally(cell) {
  const scored = cell.filter((verdict) => !UNSCORED.has(verdict)).length;
  const passed = cell.filter((verdict) => verdict === "passed").length;
  // With nothing scored the rate is NaN, which is neither above nor below another.
  return { scored, passed, rate: passed / scored };
}

const rateOf = (cell) => tally(cell).rate;
const scoredRates = (cells) => cells.map(rateOf).filter((rate) => rate >= 0);

const OUTCOMES = {
  "": () => true,
  failures: ({ chosen }) => rateOf(chosen.flat()) < 1,
  unsolved: ({ chosen }) => rateOf(chosen.flat()) === 0,
  solved: ({ chosen }) => chosen.flat().every((verdict) => verdict === "passed"),
  differ: ({ all }) => new Set(scoredRates(all)).size > 1,
  won: ({ chosen, other }) => rateOf(chosen[0]) > rateOf(other),
  lost: ({ chosen, other }) => rateOf(chosen[0]) < rateOf(other),
};

/** The address's filters, less those that this board cannot offer. */
function filtersOf(address, form, runs) {
  const filters = { ...NO_FILTERS, find: address.find ?? "" };
  for (const { name, options } of form.querySelectorAll("select")) {
    if ([...options].some(({ value }) => value === address[name])) filters[name] = address[name];
  }
  if (!["won", "lost"].includes(filters.show)) return { ...filters, against: "" };
  const run = filters.run || runs.find(({ name }) => name !== filters.against).name;
  const others = runs.map(({ name }) => name).filter((name) => name !== run);
  return { ...filters, run, against: others.includes(filters.against) ? filters.against : others[0] };
}

/** The matching rows, and each matching sample's place, in the order of the grid. */
function search({ runs, rows }, filters) {
  const columns = [...runs.keys()].filter((at) => !filters.run || runs[at].name === filters.run);
  const against = runs.findIndex(({ name }) => name === filters.against);
  const text = filters.find.trim().toLowerCase();
  const found = { rows: [], places: [], columns };
  for (const row of rows) {
    const chosen = columns.map((column) => row.cells[column]);
    const fits =
      `${row.task} ${row.entry} ${row.names}`.toLowerCase().includes(text) &&
      (!filters.tag || row.tags.includes(filters.tag)) &&
      OUTCOMES[filters.show]({ chosen, all: row.cells, other: row.cells[against] });
    if (!fits) continue;
    const before = found.places.length;
    for (const column of columns) {
      row.cells[column].forEach((verdict, draw) => {
        const isFailure = verdict !== "passed" && !UNSCORED.has(verdict);
        const counts = filters.verdict ? verdict === filters.verdict : filters.show !== "failures" || isFailure;
        if (counts) found.places.push({ row, column, draw });
      });
    }
    if (found.places.length > before) found.rows.push(row);
  }
  return found;
}
