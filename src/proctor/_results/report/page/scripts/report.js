// The page: its controls write the address, and `draw` follows the address.

const boards = [...document.querySelectorAll(".board")];
const grids = JSON.parse(byId("grids").text);

// What the grid shows. It is kept while only the open sample changes.
let view = {};

function draw() {
  const address = readAddress();
  const chosen = Math.max(0, grids.findIndex(({ name }) => name === address.suite));
  const [board, grid] = [boards[chosen], grids[chosen]];
  const form = board.querySelector(".filters");
  const filters = filtersOf(address, form, grid.runs);
  for (const each of boards) each.hidden = each !== board;
  byId("suite").selectedIndex = chosen;
  for (const name of FILTERS) {
    // Setting it again would move the caret.
    if (form[name].value !== filters[name]) form[name].value = filters[name];
  }
  form.against.hidden = !filters.against;
  if (view.grid !== grid || FILTERS.some((name) => view.filters[name] !== filters[name])) {
    view = { board, grid, filters, found: search(grid, filters) };
    view.focusCell = drawGrid(board, view);
    fitLeaderboard();
  }
  const place = placeOf(grid, address);
  drawNote(address, grid, filters, place);
  drawPanel(view, place);
}

/** Names what a link asks for and this report lacks. */
function drawNote(address, grid, filters, place) {
  const hasRun = (wanted) => grid.runs.some(({ name }) => name === wanted);
  const runs = ["run", "against", "in"].map((key) => address[key]).filter(Boolean);
  const lacking = [
    address.suite && address.suite !== grid.name && `suite “${address.suite}”`,
    ...[...new Set(runs)].map((name) => !hasRun(name) && `run “${name}”`),
    ...["tag", "verdict"].map((key) => address[key] && !filters[key] && `${key} “${address[key]}”`),
    address.task && !place && runs.every(hasRun) && `such sample of “${address.task}”`,
  ].filter(Boolean);
  byId("note").hidden = lacking.length === 0;
  byId("note").textContent = `This report has no ${lacking.join(", and no ")}. It shows what it has.`;
}

/** A leaderboard wraps its rows wherever its columns would be cut off. */
function fitLeaderboard() {
  const table = view.board.querySelector(".leaderboard");
  table.classList.remove("crowded");
  const card = table.parentElement;
  const isNarrow = matchMedia("(max-width: 52rem)").matches;
  table.classList.toggle("crowded", isNarrow || card.scrollWidth > card.clientWidth);
}

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
}

/** A browser may refuse a page its storage. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function jumpToTasks() {
  view.board.querySelector(".tasks").scrollIntoView();
  view.board.querySelector(".tasks h2").focus({ preventScroll: true });
}

function changeFilter({ target: { name, value, form } }) {
  if (name === "find" && history.state === "typed") return amend({ find: value });
  const filters = filtersOf({ ...view.filters, [name]: value }, form, view.grid.runs);
  go({ ...filters, ...NO_SAMPLE }, name === "find" ? "typed" : null);
}

function followToTasks(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const linked = Object.fromEntries(new URLSearchParams(event.currentTarget.hash.slice(1)));
  go({ ...NO_FILTERS, ...NO_SAMPLE, ...linked });
  jumpToTasks();
}

for (const board of boards) {
  const [form, body] = [board.querySelector(".filters"), board.querySelector(".grid tbody")];
  form.oninput = changeFilter;
  form.onsubmit = (event) => event.preventDefault();
  body.addEventListener("focusin", (event) => makeTabStop(body, event.target));
  board.querySelector(".clear").onclick = () => {
    go(NO_FILTERS);
    jumpToTasks();
  };
}
for (const link of document.querySelectorAll("[data-to-tasks]")) link.onclick = followToTasks;
byId("suite").onchange = ({ target }) => go({ suite: target.value, ...NO_FILTERS, ...NO_SAMPLE });
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((style.colorScheme || system) === "dark" ? "light" : "dark");
  withStorage((storage) => storage.setItem("proctor-theme", style.colorScheme));
};
setTheme(withStorage((storage) => storage.getItem("proctor-theme")));
addEventListener("resize", fitLeaderboard);
addEventListener("popstate", draw);

draw();
if (Object.values(view.filters).some(Boolean) && byId("note").hidden) jumpToTasks();
