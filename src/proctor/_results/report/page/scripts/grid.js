// The grid of tasks, with a button for each run's samples.

const ROWS_AT_A_TIME = 200;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function cellButton(cell, sought, attempt) {
  const { scored, passed, rate } = tally(cell);
  if (cell.length > 1 && cell.includes(sought)) {
    const { length } = cell.filter((verdict) => verdict === sought);
    const label = `${length} of ${cell.length} ${words(sought)}`;
    return element("button", { "data-verdict": sought }, label);
  }
  if (cell.length === 1 || scored === 0) {
    const [verdict] = cell;
    const when = verdict === "passed" && attempt > 1 ? ` at attempt ${attempt}` : "";
    const label = `${mark(verdict)} ${words(verdict)}${when}`;
    return element("button", { "data-verdict": verdict }, label);
  }
  const unscored = scored < cell.length ? `, ${cell.length - scored} unscored` : "";
  return element("button", { style: `--rate: ${rate * 100}%` }, `${passed} of ${scored}${unscored}`);
}

function gridRow({ grid, filters, found }, row) {
  const cells = grid.runs.map(({ name, letter }, column) => {
    const attributes = { class: `series-${(column + 1) % 8}`, "data-letter": letter };
    const cell = row.cells[column];
    if (cell.length === 0) return element("td", { class: "absent" }, "–");
    const isChosen = found.columns.includes(column);
    const sought = isChosen ? filters.verdict : "";
    const button = cellButton(cell, sought, row.attempt[column]);
    if (cell.includes(sought)) button.className = "match";
    else if ((sought || !isChosen) && name !== filters.against) button.className = "aside";
    button.tabIndex = -1;
    const firstFailure = Math.max(0, cell.findIndex((verdict) => verdict !== "passed"));
    const draw = cell.includes(sought) ? cell.indexOf(sought) : firstFailure;
    button.onclick = () => openSample(grid, { row, column, draw });
    return element("td", attributes, button);
  });
  const heading = element("th", { scope: "row" }, element("span", {}, row.task));
  if (!row.task.includes(row.entry)) heading.append(element("small", {}, row.entry));
  return element("tr", {}, heading, ...cells);
}

function moveFocus(event) {
  if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, right] = ARROWS[event.key];
  const { rows } = event.currentTarget;
  let cell = event.target.closest("td");
  do {
    cell = rows[cell.parentElement.sectionRowIndex + down]?.cells[cell.cellIndex + right];
  } while (cell && !cell.querySelector("button"));
  cell?.querySelector("button").focus();
}

/** Returns a function that moves the focus to a sample's cell, if the grid shows it. */
function drawGrid(board, view) {
  const { grid, filters, found } = view;
  const [body, more, count, first, clear] = [
    ".grid tbody", ".more", ".count", ".first", ".clear",
  ].map((selector) => board.querySelector(selector));

  function showMore() {
    const rows = found.rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME);
    const lines = rows.map((row) => gridRow(view, row));
    body.append(...lines);
    more.hidden = body.rows.length === found.rows.length;
    return lines[0]?.querySelector("button");
  }

  const tasks = `${commas(found.rows.length)} of ${counted(grid.rows.length, "task")}`;
  const samples = counted(found.places.length, "sample");
  count.textContent = filters.verdict ? `${samples} in ${tasks}` : tasks;
  clear.hidden = !Object.values(filters).some(Boolean);
  first.hidden = clear.hidden || found.places.length === 0;
  first.onclick = () => openSample(grid, found.places[0]);
  more.onclick = () => showMore().focus();
  body.onkeydown = moveFocus;
  body.replaceChildren();
  body.closest(".scroller").scrollTop = 0;
  makeTabStop(body, showMore());
  return ({ row, column }) => {
    const at = found.rows.indexOf(row);
    while (body.rows.length <= at) showMore();
    const cell = body.rows[at]?.cells[column + 1].querySelector("button");
    (cell ?? board.querySelector(".tasks h2")).focus();
  };
}
