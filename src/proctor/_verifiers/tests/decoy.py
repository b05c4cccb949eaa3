"""A copy of a task's tests that expects other values, in any language.

An answer that passes both the tests and their decoy has not been checked by them: its result equals
everything, or it has disarmed the assertions. A check whose sense is in doubt is left alone, so
that an honest answer always fails the decoy.
"""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

_STRING = r""""(?:[^"\\\n]|\\.)*+"|(?<![&<\w])'(?:[^'\\\n]|\\.)*+'"""
_HIDDEN = re.compile(rf"{_STRING}|/\*(?s:.*?)\*/|(?:^[ \t]*(?:#|--)|(?<=\s)# |(?<!:)//).*", re.M)
_LITERAL = re.compile(
    rf"{_STRING}|(?<![\w.$])(?:\d+\.\d+|0|[1-9]\d*)(?![\d.xXeEbo_]|\]\w)|\b(?i:true|false)\b"
)
_STATEMENT_START = re.compile(r"[;\n]|\) *\{|\b(?:then|do)\b")
_MUST_HOLD = re.compile(
    r"(?i)assert|\bexpect|\brequire\.|stopifnot|\bunless\b|(?:\bor|\|\|) +(?:die|exit|raise|error)"
    r"|^\s*(?:\[|(?:test|ok|is|is_deeply)\b)"
)
_FAILS = re.compile(r"(?i)\b(?:throw|raise|die|exit|quit|abort|panic|fail|fatal|error|stop)")
_OPERATOR = re.compile(r"(?<![=<>!])(?:===?|(!==?|~=))(?!=)|\s(?:-?eq|(-?ne)|=(?= [^\n]* \]))\s")
_FUNCTION = re.compile(
    r"(?i)(?<!\w)(\w*(?:equal|assert_?(?:eq|ne|same)\b|expect_eq|identical|tobe\b)\w*"
    r"|is|is_deeply|eq_deeply|compare)[!?]?(?:\(| (?=[^\s(]))"
)
_NEGATION = re.compile(
    r"(?i)!(?![=(\[])|(?<!\w)![(\[]|\bnot\b|not_?[a-z]|refute|assert_?(?:ne|false)"
)
_OPERAND_END = re.compile(
    r"[;,\n?]|&&|\|\||\s(?:and|or|then|if|unless)\b|(?<=\s)\{\s*(?:\n|\w+[ .(])"
)
_CONDITION = re.compile(r"\b(?:assert!?|stopifnot|ok|(?:Debug|Trace)\.Assert) ?\(")
_GENERIC = re.compile(r"(?<=\w)<[\w\s:,<>*]{1,200}>(?=[({:])")
# Other literals may give such a value the same result, as they do `[1, 2].length`.
_WORKED_OUT = re.compile(
    r"""[\])"](?:\[|(?:\.|->)(?!to_|into))|\b(?!(?:c|list|array|asList|of|from|make_\w+|to_\w+|into)\()"""
    r"[a-z]\w*\(|[\d)] *[-*/%]|#"
)
_DECOY_NUMBER = "918273645"


class _Operand(NamedTuple):
    start: int
    end: int


@lru_cache(maxsize=256)
def decoy_of(tests: str, subjects: frozenset[str], negation: str = "!") -> str | None:
    """`subjects` are the names under test. None where no check can surely be turned round."""
    code = without_strings(tests)
    expected = sorted(set(_expected_operands(code, tests, subjects)))
    stated = (each for each in expected if not _WORKED_OUT.search(code[slice(*each)]))
    changes = {each: _other_literals(tests[slice(*each)]) for each in stated}
    changes = {each: text for each, text in changes.items() if text != tests[slice(*each)]}
    changes = changes or dict.fromkeys(expected, f" {_DECOY_NUMBER} ")
    changes = changes or {
        each: f"{negation}({tests[slice(*each)]})" for each in _conditions(code, subjects)
    }
    parts, done = [], 0
    for operand, text in changes.items():
        if operand.start >= done:
            parts += [tests[done : operand.start], text]
            done = operand.end
    return "".join([*parts, tests[done:]]) if parts else None


def without_strings(code: str) -> str:
    """Strings and comments keep their length, and hold no syntax."""
    return _HIDDEN.sub(_blanked, code)


def _blanked(found: re.Match[str]) -> str:
    is_string = found[0][0] in "\"'"
    return '"' * len(found[0]) if is_string else re.sub(r".", " ", found[0])


def _expected_operands(code: str, tests: str, subjects: Set[str]) -> Iterator[_Operand]:
    def is_expected(operand: _Operand) -> bool:
        text = tests[slice(*operand)]
        return bool(text.strip()) and subjects.isdisjoint(re.findall(r"\w+", text))

    for found in _OPERATOR.finditer(code):
        operand = _operand(code, found.end())
        if is_expected(operand) and _wants_equal(code, found, operand, bool(found.lastindex)):
            yield operand
    for found in _FUNCTION.finditer(code):
        first = _operand(code, found.end())
        has_second = code[first.end : first.end + 1] == ","
        operands = [first, _operand(code, first.end + 1)] if has_second else [first]
        # Of two that do not name the solution, the one that is no variable is expected.
        ranked = sorted(filter(is_expected, operands), key=lambda o: _is_variable(code[slice(*o)]))
        is_negative = bool(_NEGATION.search(found[1]))
        if ranked and _wants_equal(code, found, operands[-1], is_negative):
            yield ranked[0]


def _is_variable(text: str) -> bool:
    return not _LITERAL.search(text)


def _operand(code: str, start: int) -> _Operand:
    """Up to the end of its expression."""
    depth = 0
    while code[start : start + 1].isspace():
        start += 1
    at = start
    while at < len(code):
        # A comma in a generic type, as in map<int, int>, is taken for a bracket's.
        if generic := _GENERIC.match(code, at):
            at = generic.end()
            continue
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if depth < 0 or (depth == (code[at] == "{") and _OPERAND_END.match(code, at)):
            break
        at += 1
    return _Operand(start, at)


def _wants_equal(code: str, found: re.Match[str], last: _Operand, is_negative: bool) -> bool:
    """Whether the test fails, whatever else holds, when the two sides differ."""
    before = _STATEMENT_START.split(code[max(0, found.start() - 5000) : found.start()])[-1]
    after = re.split(r"[;\n]", code[last.end : last.end + 200])[0]
    statement = before + found[0] + after
    if re.search(r"\b(?:for|while|el(?:se )?s?e?if)\b|\?.*:", statement):
        return False
    is_negative ^= len(_NEGATION.findall(before)) % 2 == 1
    if re.search(r"\bif\b", before):
        following = "\n".join(code[last.end : last.end + 300].split("\n")[:3])
        fails = _FAILS.search(before + re.split(r"\belse\b|\}|\b(?:end|fi)\b", following)[0])
        return bool(fails) and is_negative and not re.search(r"&&|\band\b", statement)
    has_choice = re.search(r"(?:\|\||\bor\b)(?! +(?:die|exit|raise|error))|\bif\b|== *false", after)
    has_choice = has_choice or re.search(r"\|\||\bor\b", before)
    return bool(_MUST_HOLD.search(statement)) and not is_negative and not has_choice


def _conditions(code: str, subjects: Set[str]) -> Iterator[_Operand]:
    """What plain assertions assert of the solution."""
    for found in _CONDITION.finditer(code):
        operand = _operand(code, found.end())
        is_whole = code[operand.end : operand.end + 1] in (")", ",")
        if is_whole and not subjects.isdisjoint(re.findall(r"\w+", code[slice(*operand)])):
            yield operand


def _other_literals(text: str) -> str:
    return _LITERAL.sub(lambda found: _other(found[0]), text)


def _other(literal: str) -> str:
    if literal[0] in "\"'":
        # One character may be a `char`.
        other = "y" if "x" in literal else "x"
        return literal[0] + (literal[1:-1] + other if len(literal) > 4 else other) + literal[-1]
    if literal[0].isalpha():
        other = "false" if literal.lower() == "true" else "true"
        return other.upper() if literal.isupper() else other.title() if literal.istitle() else other
    digits, dot, fraction = literal.partition(".")
    # A long number keeps its length, and so its type.
    changed = str(3 * int(digits) + 7) if len(digits) < 9 else "21"[digits[0] != "1"] + digits[1:]
    return changed + dot + fraction
