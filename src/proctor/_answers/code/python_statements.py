"""Splitting text into top-level Python statements, also when it holds prose or does not parse."""

import ast
import builtins
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from proctor._answers.code.parser import Item
from proctor._answers.code.python_names import DEFINITIONS, FUNCTIONS, Names, names_in
from proctor._core import python_source

BUILTINS = frozenset(dir(builtins)) | {"__file__"}

# No alternative can fail once it has begun, which keeps a scan linear.
_STRING = (
    r'"""(?:[^"\\]++|\\.?|"(?!""))*+(?:""")?'
    r"|'''(?:[^'\\]++|\\.?|'(?!''))*+(?:''')?"
    r'|"(?:[^"\\\n]++|\\.?)*+"?'
    r"|'(?:[^'\\\n]++|\\.?)*+'?"
    r"|#[^\n]*"
)
_TOKEN = re.compile(rf"{_STRING}|\\\n|[()\[\]{{}}]|\n", re.DOTALL)
_LINE_START = re.compile(rf"(^[ \t]*+(?=[^\n]))?(?:{_STRING})?", re.DOTALL | re.MULTILINE)
_LINE = re.compile(r"([ \t]*)(.*)\n?")
_CODE_START = re.compile(
    r"""(?:async|def|class|import|from|if|for|while|try|with|match|del|global|return|yield|raise
          |assert|print)\b
    | @\w | [rbf]?(?:\"{3}|'{3}) | \[.*\bfor\b
    # A call, an index or an assignment.
    | [(\[*]?[^\W\d][\w.]*+ (?:,\ *\*?[\w.]++)*+
      (?: [(\[] | [,)\]]?\ *+(?::\ *+[\w.|]++(?:\[[^=]*\])?[\w |]*+)?[-+*/%&|^<>]*+= )
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?!.*(?:\"{3}|'{3}))[^#]*[A-Za-z)`]\.")
_FOUR_WORDS = re.compile(r"(?!def |class )(?=.*\n\Z)[^#=\"]*?\b(?:[A-Za-z']{1,20} ){3}[A-Za-z]")
_LEAD_IN = re.compile(r"[^:`#]*: *(?=def \w+\(|import \w+$)")
_HEADINGS = frozenset({"Example", "Input", "Output", "Result", "Note", "Usage"})
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_BINDING = re.compile(r"^(?:(?:async +)?def|class) +(\w+)|\A(\w+) *=", re.MULTILINE)
_OUTSIDE = frozenset({"input", "open", "exit", "quit", "help", "breakpoint"})
_RUNNERS = frozenset({"unittest", "doctest", "pytest", "timeit", "argparse"})
_PROCESS = re.compile(r"\bstd(?:in|out)\b|\bsys\.(?:argv|exit)\b|\.(?:show|run|mainloop)\(")

# Python's parser takes quadratic time on some code, such as an f-string of many fields.
_MAX_PARSED = 50_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Statement(Item):
    """Its text is without its margin, and ends in a newline."""

    # None when it does not parse.
    node: ast.stmt | None = None
    margin: str = ""
    # The names that its functions declare `global`.
    globals: Set[str] = frozenset()


def parse(source: str) -> ast.Module | None:
    return python_source.parse(source) if len(source) <= _MAX_PARSED else None


def split_statements(text: str, *, all_code: bool = False) -> list[Statement]:
    """Prose is left out. Code that does not parse is kept, for it is the model's mistake.

    With `all_code`, text that parses and holds any code is kept whole.
    """
    text = text.replace("\r", "\n")
    whole = _parsed(text)
    statements = list(_piece_by_piece(text)) if whole is None else whole
    code = [statement for statement in statements if not _is_prose(statement.node)]
    return whole if all_code and whole and code else code


def shift(code: str, old: str, new: str) -> str:
    """Changes the margin of every line that does not begin inside a string."""

    def moved(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else new + found[0].removeprefix(old)

    return code if old == new else _LINE_START.sub(moved, code)


def _parsed(source: str) -> list[Statement] | None:
    if (module := parse(source)) is None:
        return None
    lines = source.split("\n")
    # Statements that share a line stay together.
    groups: list[list[ast.stmt]] = []
    for node in module.body:
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        else:
            groups.append([node])
    statements, start = [], 0
    for group in groups:
        end = group[-1].end_lineno or start
        text = "\n".join(lines[start:end]) + "\n"
        try:
            main = next((node for node in group if not _is_prose(node)), group[0])
            statements.append(_statement(text, main, names_in(group)))
        except RecursionError:
            statements.append(_unparsed(text))
        start = end
    return statements


def _piece_by_piece(text: str) -> Iterator[Statement]:
    for margin, chunk in _chunks(text):
        source = shift(chunk, margin, "").rstrip() + "\n"
        found = _parsed(source)
        if found is None and (margin or not _FOUR_WORDS.match(source)):
            found = [_unparsed(source)]
        yield from (replace(statement, margin=margin) for statement in found or ())


def _statement(text: str, node: ast.stmt, names: Names) -> Statement:
    kind = "statement"
    match node:
        case ast.Import() | ast.ImportFrom():
            kind = "import"
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            # A decorator runs at once, as a class's body does.
            kind = "function" if isinstance(node, FUNCTIONS) and not node.decorator_list else "type"
        case ast.Assign(targets=[ast.Name()], value=ast.Lambda()):
            kind = "type"
        case ast.If() if "__name__" in names.uses:
            kind = "demo"
    members = node.body if isinstance(node, ast.ClassDef) else []
    outside = names.calls & _OUTSIDE or names.uses & _RUNNERS or _PROCESS.search(text)
    prints = isinstance(node, ast.Expr) and "print" in names.calls
    return Statement(
        text=text,
        node=node,
        kind=kind,
        names=names.binds,
        defines=names.binds if kind in ("function", "type") else set(),
        methods={member.name for member in members if isinstance(member, FUNCTIONS)},
        uses=names.uses,
        calls=names.calls,
        changes=names.changes | names.globals,
        globals=names.globals,
        shadows=names.binds & BUILTINS if kind == "statement" else set(),
        signature=(node.name, len(node.args.args)) if isinstance(node, FUNCTIONS) else None,
        is_stub=_is_stub(node),
        returns=names.returns,
        interacts=kind != "import" and bool(outside),
        shows=prints or isinstance(node, ast.Assert),
    )


def _unparsed(text: str) -> Statement:
    found = _BINDING.search(text)
    binds = {found[1] or found[2]} if found else set()
    defines = binds if found and found[1] else set()
    words = set(re.findall(r"\w+", text))
    return Statement(
        text=text,
        names=binds,
        defines=defines,
        uses=words - binds,
        broken=True,
        is_stub=text.endswith(":\n") and text.count("\n") == 1,
        returns="return" in words and not defines,
    )


def _chunks(text: str) -> Iterator[tuple[str, str]]:
    """Each line that starts a statement, with the lines that belong to it and with its margin."""
    at, code_margin = 0, None
    # No line needs guessing at in a function's body that parses.
    if text[:1] in " \t" and parse(f"def _():\n{text}"):
        code_margin = _line(text, 0)[0]
    while at < len(text):
        margin, content, next_line = _line(text, at)
        if not content or content.startswith("#"):
            at = next_line
        elif (margin and margin == code_margin) or _starts_code(content):
            end = _statement_end(text, at, margin)
            yield margin, text[at:end]
            at, code_margin = end, margin
        elif lead_in := _LEAD_IN.match(content):
            at += len(margin) + lead_in.end()
        else:
            at, code_margin = next_line, None


def _starts_code(line: str) -> bool:
    if _SENTENCE_END.fullmatch(line):
        return False
    return bool(_CODE_START.match(line) or parse(line))


def _line(text: str, at: int) -> tuple[str, str, int]:
    """The margin and the content of the line at this offset, and the offset of the next."""
    line = _LINE.match(text, at)
    assert line
    return line[1], line[2].rstrip(), line.end()


def _statement_end(text: str, start: int, margin: str) -> int:
    depth, end = 0, start
    decorating = text.startswith("@", start + len(margin))
    in_code = True
    for token in _TOKEN.finditer(text, start):
        if token[0] != "\n":
            depth += (token[0] in "([{") - (token[0] in ")]}")
            continue
        if in_code:
            end = token.end()
        indent, content, _ = _line(text, token.end())
        inside = len(indent) > len(margin)
        in_code = bool(content) and (inside or not content.startswith("#"))
        if not in_code or inside:
            continue
        if decorating and depth <= 0:
            decorating = content.startswith("@")
        elif content.startswith("def ") or (depth <= 0 and not _CLAUSE.match(content)):
            return end
    return len(text)


def _is_prose(node: ast.stmt | None) -> bool:
    """Some prose parses: `Done`, `- item`, `[2, 3]`, `Complexity: O(n)`."""
    if isinstance(node, ast.Expr):
        return not any(isinstance(n, ast.Call | ast.Yield | ast.YieldFrom) for n in ast.walk(node))
    if isinstance(node, ast.AnnAssign):
        return node.value is None or getattr(node.target, "id", "") in _HEADINGS
    return False


def _is_stub(node: ast.stmt) -> bool:
    if not isinstance(node, DEFINITIONS):
        return False
    if isinstance(node, ast.ClassDef):
        methods = [item for item in node.body if isinstance(item, FUNCTIONS)]
        return bool(methods) and all(map(_is_stub, methods))
    return all(map(_does_nothing, node.body)) or any(map(_is_ellipsis, node.body))


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Import() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
    return False


def _is_ellipsis(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and getattr(node.value, "value", None) is ...
