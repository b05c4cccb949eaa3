// The address is the page's only state. A control changes it, and the page is drawn from it.

const FILTERS = ["find", "run", "show", "against", "verdict", "tag"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((name) => [name, ""]));
const NO_SAMPLE = { task: "", in: "", sample: "", attempt: "" };

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressWith(changes) {
  const given = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value !== "");
  return `${location.href.split("#")[0]}#${new URLSearchParams(given)}`;
}

/** Adds a step to the history. `step` says what kind, for those who later amend or undo it. */
function go(changes, step = null) {
  history.pushState(step, "", addressWith(changes));
  draw();
}

/** Changes the view within the current step. */
function amend(changes) {
  history.replaceState(history.state, "", addressWith(changes));
  draw();
}
