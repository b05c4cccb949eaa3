// A reporter for mocha, which tells Proctor of each test as it ends.
"use strict";

const fs = require("fs");
const path = require("path");

const token = path.basename(__filename, ".cjs");
const file = fs.openSync(path.join(__dirname, `${token}.report`), "a");
const { writeSync } = fs;
const { stringify } = JSON;
const say = (...event) => writeSync(file, `${token} ${stringify(event)}\n`);

module.exports = function (runner) {
  const names = new Map();
  const seen = new Map();
  const start = process.cwd();
  const titled = (test) => `${path.relative(start, test.file || "")} > ${test.fullTitle()}`;

  function collect(suite) {
    suite.bail(false);
    for (const test of suite.tests) {
      const title = titled(test);
      seen.set(title, (seen.get(title) || 0) + 1);
      names.set(test, seen.get(title) > 1 ? `${title} (${seen.get(title)})` : title);
      say("collected", names.get(test), "");
    }
    suite.suites.forEach(collect);
  }

  const nameOf = (test) => names.get(test) || names.get(test._retriedTest) || titled(test);
  runner.once("start", () => collect(runner.suite));
  runner.on("pass", (test) => say("passed", nameOf(test), ""));
  runner.on("pending", (test) => say("skipped", nameOf(test), ""));
  runner.on("fail", (test, error) => {
    say(test.type === "hook" ? "unloaded" : "failed", nameOf(test), String(error).slice(0, 2000));
    console.log(`${nameOf(test)}\n${(error && error.stack) || error}`);
  });
  runner.once("end", () => say("finished", "", ""));
};
