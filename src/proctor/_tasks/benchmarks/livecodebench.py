"""LiveCodeBench's rows: contest problems that read standard input, or call a method."""

import base64
import io
import json
import pickle
import zlib
from collections.abc import Mapping
from typing import Any, NoReturn

from proctor._core.task import Case, Task
from proctor._harness.python.report import CONTEST
from proctor._tasks import limits
from proctor._tasks.formats.values import as_date, as_id, text_field

FIELDS = frozenset({"question_id", "question_content", "public_test_cases"})
_SYSTEM = (
    "You are an expert in Python. For the problem that follows, write a correct Python program "
    "that meets its specification and passes every test."
)
SAMPLING = {"system": _SYSTEM}
_FROM_STARTER = "Complete this starter code, and put your whole solution in one code block."
_FROM_STREAMS = (
    "Write a program that reads its input from stdin and prints its answer to stdout. Do not run "
    "it on the sample inputs. Put it in one code block, like this one."
)
_SECONDS = 6
_ORACLE = """\
def accept(arguments, expected, actual):
    return (list(actual) if isinstance(actual, tuple) else actual) == expected
"""
# By id, or for LeetCode by title.
_ERRATA = {
    name: fault
    for fault, names in {
        "several right answers": (
            *("abc311_c", "abc326_d", "abc327_b", "abc333_e", "abc343_a", "abc343_e", "abc362_c"),
            *("arc185_c", "find-words-containing-character", "find-the-peaks"),
            "generate-binary-strings-without-adjacent-zeros",
        ),
        "interactive": ("abc337_e", "abc355_e"),
        "faulty tests": (
            *("abc350_c", "arc189_a", "apply-operations-to-make-string-empty", "most-frequent-ids"),
        ),
    }.items()
    for name in names
}


def task_from_row(row: Mapping[str, Any]) -> Task:
    id, starter = as_id(row["question_id"]), text_field(row, "starter_code", "")
    method = _parsed(row, "metadata", dict).get("func_name")
    cases = tuple(case for key in ("public", "private") for case in _cases(row, key))
    request = _FROM_STARTER if starter else _FROM_STREAMS
    tags = (text_field(row, key, "").lower() for key in ("difficulty", "platform"))
    return Task(
        id=id,
        prompt=(
            f"### Question:\n{text_field(row, 'question_content')}\n\n### Format: {request}\n"
            f"```python\n{starter or '# YOUR CODE HERE'}\n```\n\n### Answer:\n"
        ),
        language="python",
        starter=starter,
        entry_point=str(method) if method else None,
        cases=cases,
        # With no case, a probe finds the task broken.
        expected=None if cases else "",
        cases_are_calls=bool(method and cases),
        oracle=_ORACLE if method else None,
        match="decimals",
        prelude=CONTEST,
        fail_fast=True,
        timeout=_SECONDS,
        tags=tuple(filter(None, tags)),
        date=as_date(row["contest_date"]) if row.get("contest_date") else None,
        erratum=_ERRATA.get(id) or _ERRATA.get(text_field(row, "question_title", "")),
    )


def _cases(row: Mapping[str, Any], kind: str) -> list[Case]:
    key = f"{kind}_test_cases"
    if not all(map(_is_case, cases := _parsed(row, key, list))):
        raise ValueError(f"each of '{key}' needs an 'input' and an 'output', as text.")
    return [Case(case["input"], case["output"]) for case in cases]


def _is_case(case: Any) -> bool:
    return isinstance(case, dict) and all(isinstance(case.get(k), str) for k in ("input", "output"))


def _parsed(row: Mapping[str, Any], key: str, kind: type) -> Any:
    value = row.get(key) or kind()
    try:
        if isinstance(value, str):
            value = json.loads(value if value[:100].lstrip()[:1] in "[{" else _unwrapped(value))
    except Exception as error:
        raise ValueError(f"'{key}' cannot be read: {error}.") from None
    if not isinstance(value, kind):
        raise ValueError(f"'{key}' should be JSON text of a {kind.__name__}.")
    return value


class _TextUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"its pickle asks for {module}.{name}, and may hold only text")


def _unwrapped(encoded: str) -> Any:
    """Private tests are base64 of zlib of a pickle of their JSON text."""
    inflater = zlib.decompressobj()
    pickled = inflater.decompress(base64.b64decode(encoded), limits.UNPACKED_BYTES)
    if inflater.unconsumed_tail:
        raise ValueError(f"it expands past the limit of {limits.UNPACKED_BYTES // limits.MB:,} MB")
    return _TextUnpickler(io.BytesIO(pickled)).load()
