// Code is coloured here, when a sample is opened: colouring every sample beforehand would take far
// longer than the rest of the report, and make the file larger.

const KEYWORDS = `False None True and as assert async await bool boolean break case catch char class
  const continue def default defer del do done double elif else enum esac except export extends false
  fi final finally float fn for from func function global if impl import in int interface is lambda
  let long loop match mut namespace new nil nonlocal not null or package pass private pub public
  raise range return static struct switch then this throw trait true try type use using var void
  while with yield`.split(/\s+/);

// Closing marks are optional, so that an unclosed string is read once and not from every quote.
const QUOTED = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/;
const CODE = {
  digits: /\b\d[\w.]*/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.join("|")})\\b`),
  call: /\b\w+(?=!?\()/,
};
const LIKE_C = {
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  string: new RegExp(`\`[^\`]*\`|${QUOTED.source}`),
  ...CODE,
};
const LIKE_PYTHON = {
  comment: /(?<![${])#.*/,
  string: new RegExp(`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${QUOTED.source}`),
  ...CODE,
};
const MARKUP = { comment: /<!--[^]*?(?:-->|$)/, string: /(?<==)"[^"]*"/, keyword: /<\/?[\w!:-]+/ };
const GRAMMARS = new Map([
  ["python", LIKE_PYTHON],
  ["bash", LIKE_PYTHON],
  ["html", MARKUP],
  ["svg", MARKUP],
  ...["c", "cpp", "go", "java", "javascript", "typescript"].map((name) => [name, LIKE_C]),
  // A lone quote starts a lifetime.
  ["rust", { ...LIKE_C, string: /"(?:\\.|[^"\\])*"?|'\\?.'/ }],
]);

/** Splits code into [kind, text] pieces. The kind is undefined for plain text. */
function* tokens(code, language) {
  const rules = Object.entries(GRAMMARS.get(language) ?? {});
  const pattern = rules.map(([, rule]) => `(${rule.source})`).join("|");
  let end = 0;
  for (const found of pattern ? code.matchAll(new RegExp(pattern, "g")) : []) {
    yield [undefined, code.slice(end, found.index)];
    yield [rules[found.slice(1).findIndex(Boolean)][0], found[0]];
    end = found.index + found[0].length;
  }
  yield [undefined, code.slice(end)];
}
