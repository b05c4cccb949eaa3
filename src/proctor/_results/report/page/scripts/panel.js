// The panel that shows a sample. A place is a row, a run's column, and a draw within that cell.

const panel = byId("sample");
const DRAW_KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

// The chunk that was last unpacked, and the place that was last asked for.
let unpacked = {};
let wanted;

function unpack(number) {
  if (unpacked.number !== number) {
    const bytes = Uint8Array.from(atob(byId(`chunk-${number}`).text), (byte) => byte.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    unpacked = { number, rows: new Response(stream).json() };
  }
  return unpacked.rows;
}

function addressOf({ runs }, { row, column, draw }) {
  return { task: row.task, in: runs[column].name, sample: draw, attempt: "" };
}

function placeOf({ runs, rows }, address) {
  const row = rows.find(({ task }) => task === address.task);
  const column = address.in ? runs.findIndex(({ name }) => name === address.in) : 0;
  const draw = Number(address.sample ?? 0);
  return row?.cells[column]?.[draw] ? { row, column, draw, attempt: address.attempt } : undefined;
}

function openSample(grid, place) {
  // A double click must not add two steps to the history.
  if (!wanted) go(addressOf(grid, place), "opened");
}

function drawDraws({ grid, filters }, place, samples) {
  const strip = byId("draws");
  const verdicts = place.row.cells[place.column];
  const choose = (draw) => amend(addressOf(grid, { ...place, draw }));
  const buttons = verdicts.map((verdict, draw) => {
    const label = `Sample ${samples[draw].index}: ${words(verdict)}`;
    const attributes = { "data-verdict": verdict, "aria-label": label, title: label, tabindex: -1 };
    const button = element("button", attributes, `${mark(verdict)} ${samples[draw].index}`);
    if (filters.verdict) button.className = verdict === filters.verdict ? "match" : "aside";
    button.onclick = () => choose(draw);
    return button;
  });
  const current = buttons[place.draw];
  const hadFocus = strip.contains(document.activeElement);
  current.setAttribute("aria-current", true);
  strip.replaceChildren(...buttons);
  strip.hidden = buttons.length === 1;
  makeTabStop(strip, current);
  strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2;
  if (hadFocus) (strip.hidden ? byId("next") : current).focus();
  strip.onkeydown = (event) => {
    if (!(event.key in DRAW_KEYS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(Math.min(Math.max(wanted.draw + DRAW_KEYS[event.key], 0), buttons.length - 1));
  };
}

/** Returns the attempt to show: the one in the address, or else the one that decides. */
function drawAttempts({ attempts, deciding }, asked) {
  const strip = byId("attempts");
  const shown = attempts[Number(asked) - 1] ?? attempts[deciding];
  const buttons = attempts.map(({ verdict }, at) => {
    const label = `Attempt ${at + 1}: ${words(verdict)}`;
    const attributes = { "data-verdict": verdict, "aria-current": attempts[at] === shown };
    const button = element("button", attributes, label);
    button.onclick = () => amend({ attempt: at + 1 });
    return button;
  });
  const hadFocus = strip.contains(document.activeElement);
  strip.replaceChildren(...buttons);
  strip.hidden = buttons.length === 1;
  if (hadFocus) (strip.hidden ? byId("next") : buttons[attempts.indexOf(shown)]).focus();
  return shown;
}

/** Previous and Next lead to the nearest matches, even from a sample that is not one. */
function drawSteps({ grid, found: { places } }, place) {
  const order = ({ row: { at }, column, draw }) =>
    at[0] - place.row.at[0] || at[1] - place.row.at[1] || column - place.column || draw - place.draw;
  const at = places.findIndex((each) => order(each) === 0);
  const all = commas(places.length);
  const position = at < 0 ? `Not among the ${all} found` : `${commas(at + 1)} of ${all}`;
  byId("position").textContent = position;
  const steps = {
    previous: places.findLast((each) => order(each) < 0),
    next: places.find((each) => order(each) > 0),
  };
  for (const [id, target] of Object.entries(steps)) {
    // A button that was really disabled would drop the keyboard's focus.
    byId(id).setAttribute("aria-disabled", !target);
    byId(id).onclick = () => target && amend(addressOf(grid, target));
  }
}

async function drawPanel(view, place) {
  const last = wanted;
  wanted = place;
  if (!place) {
    panel.close();
    if (last) view.focusCell(last);
    // A step back in the history restores the focus that it had, a moment later.
    if (last) setTimeout(() => wanted || view.focusCell(last));
    return;
  }
  drawSteps(view, place);
  const { row, column, draw } = place;
  const { prompt, samples } = (await unpack(row.at[0]))[row.at[1]][column];
  if (wanted !== place) return;
  byId("sample-task").textContent = row.task;
  byId("sample-run").textContent = view.grid.runs[column].name;
  byId("outcome").textContent = words(samples[draw].outcome);
  byId("outcome").dataset.verdict = row.cells[column][draw];
  const attempt = drawAttempts(samples[draw], place.attempt);
  byId("sample-body").replaceChildren(...attemptContents(attempt, prompt));
  if (!panel.open) panel.showModal();
  drawDraws(view, place, samples);
  panel.scrollTop = 0;
}

// Closing undoes the step that opened it. A link that led straight here has no such step.
panel.onclose = () => {
  if (panel.open || !wanted) return;
  if (history.state === "opened") history.back();
  else go(NO_SAMPLE);
};
byId("close").onclick = () => panel.close();

// A selection that is dragged out of the panel also ends in a click beside it.
const isBesidePanel = (event) => event.target === panel && event.offsetX < 0;
let pressedBeside = false;
panel.onpointerdown = (event) => {
  pressedBeside = isBesidePanel(event);
};
panel.onclick = (event) => {
  if (pressedBeside && isBesidePanel(event)) panel.close();
};
