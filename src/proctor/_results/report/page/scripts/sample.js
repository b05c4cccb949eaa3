// One attempt's contents, as sections that each hold parts.

const CUT = /^\[[\d,]+ characters left out\]$/;
const BLAMED_LINE = /\(solution\.\w+, line (\d+)\)/;
const MARKS = new Map([
  ["Diff", { file: /^(diff |--- (a\/|\/dev\/null)|\+\+\+ (b\/|\/dev\/null))/, hunk: /^@@/, added: /^\+/, removed: /^-/ }],
  ["Each test", { spare: /^\S+ \w+ \(not required\)/, good: /^✓/, bad: /^[✗?-]/ }],
]);
// These can be very long, and scroll on their own so that what follows stays in reach.
const BOXED = new Set(["Diff", "Each test", "What the runner said"]);

/** Numbers are drawn by the style sheet, so that copying the code leaves them behind. */
function numberedLines(code, language, lineCount, blamed) {
  const lines = [element("span", { class: "line" })];
  for (const [kind, text] of tokens(code, language)) {
    for (const piece of text.split(/(?<=\n)/)) {
      lines.at(-1).append(kind ? element("span", { class: kind }, piece) : piece);
      if (piece.endsWith("\n")) lines.push(element("span", { class: "line" }));
    }
  }
  const cut = lines.findIndex((line) => CUT.test(line.textContent.trim()));
  const block = document.createDocumentFragment();
  lines.forEach((line, at) => {
    const number = cut >= 0 && at > cut ? lineCount - (lines.length - 1 - at) : at + 1;
    if (at !== cut) line.dataset.number = number;
    if (at !== cut && number === blamed) line.classList.add("blamed");
    block.append(line);
  });
  return block;
}

/** Each line gets the class of the first pattern that it matches. */
function markedLines(text, marks) {
  const block = document.createDocumentFragment();
  for (const line of text.split(/(?<=\n)/)) {
    const [kind] = Object.entries(marks).find(([, pattern]) => pattern.test(line)) ?? [""];
    block.append(element("span", { class: kind }, line));
  }
  return block;
}

function attemptContents(attempt, prompt) {
  const parts = attempt.sections.flatMap(([, each]) => each);
  const message = parts.find(([heading]) => heading === "Message")?.[1] ?? "";
  const blamed = Number(message.match(BLAMED_LINE)?.[1]);

  function part([heading, text, lineCount]) {
    let body = text;
    if (heading === "Code") body = numberedLines(text, attempt.language, lineCount, blamed);
    if (MARKS.has(heading)) body = markedLines(text, MARKS.get(heading));
    const attributes = { "data-heading": heading };
    if (BOXED.has(heading) || /^Step \d+: (told|output)/.test(heading)) Object.assign(attributes, { class: "boxed", tabindex: 0 });
    return [element("h4", {}, heading), element("pre", attributes, body)];
  }

  const section = (title, body) => element("section", {}, element("h3", {}, title), ...body);
  const remarks = attempt.remarks.flatMap(([label, text]) => [
    element("dt", {}, label),
    element("dd", {}, text),
  ]);
  const src = `data:image/png;base64,${attempt.screenshot}`;
  const image = () => element("img", { src, alt: "The rendered answer" });
  return [
    element("dl", {}, ...remarks),
    ...(attempt.screenshot ? [section("Screenshot", [image()])] : []),
    ...attempt.sections.map(([title, each]) => section(title, each.flatMap(part))),
    section("Task", prompt.flatMap(part)),
  ];
}
