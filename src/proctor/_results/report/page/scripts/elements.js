// Text from a run reaches the page only as text nodes and attribute values, never as markup.

const UNSCORED = new Set([
  "unchecked", "model_error", "harness_error", "ungraded", "unfinished", "not_needed",
]);

const byId = (id) => document.getElementById(id);
const words = (verdict) => verdict.replace("_", " ");
const mark = (verdict) => (verdict === "passed" ? "✓" : UNSCORED.has(verdict) ? "?" : "✗");
const commas = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${commas(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A group of buttons is one stop for the Tab key, at this one. */
function makeTabStop(group, button) {
  for (const other of group.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  if (button) button.tabIndex = 0;
}
