// A reporter for node:test. It runs apart from the tests, in the process that starts them.
"use strict";

const path = require("node:path");

const token = path.basename(__filename, ".cjs");
const line = (...event) => `${token} ${JSON.stringify(event)}\n`;

module.exports = async function* (events) {
  const titles = [];
  const seen = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error, type: kind } = data.details;
    const file = path.relative(process.cwd(), String(data.file).replace(/^file:\/\//, ""));
    const why = error ? String(error.cause ?? error).slice(0, 2000) : "";
    if (!data.nesting && path.resolve(data.name) === path.resolve(file)) {
      yield line(error ? "unloaded" : "passed", file, why);
      continue;
    }
    const title = `${file} > ${[...titles.slice(0, data.nesting), data.name].join(" ")}`;
    seen.set(title, (seen.get(title) ?? 0) + 1);
    const name = seen.get(title) > 1 ? `${title} (${seen.get(title)})` : title;
    if (kind !== "suite") yield line(data.skip || data.todo ? "skipped" : error ? "failed" : "passed", name, why);
    else if (error && error.failureType !== "subtestsFailed") yield line("unloaded", name, why);
  }
  yield line("finished", "", "");
};
