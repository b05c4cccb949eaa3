"""HumanEvalPack's rows: HumanEval in other languages, with a reference and a buggy solution."""

import re
from collections.abc import Mapping
from typing import Any

from proctor._core.task import Task
from proctor._tasks.benchmarks.continuation import chat_prompt, text_fields

FIELDS = frozenset(
    {"task_id", "prompt", "declaration", "canonical_solution", "buggy_solution", "test"}
)

# By the prefix of a task's id. A completion closes its own braces, so it stops at what follows.
_LANGUAGES = {
    "CPP": ("cpp", ("\nint main", "\n#undef", "\n/*")),
    "Go": ("go", ("\nfunc main", "\nfunc Test", "\nfunc Example", "\npackage ")),
    "Java": ("java", ("\npublic class", "\nclass Main", "\nimport ")),
    "JavaScript": ("javascript", ("\nconsole.", "\nconst test", "\nmodule.exports", "\n/*")),
}
# The benchmark's own harness imports these for a solution, and some references rely on it.
_GO_PACKAGES = (
    *("bytes", "crypto/md5", "fmt", "math", "math/rand"),
    *("regexp", "sort", "strconv", "strings", "time"),
)


def task_from_row(row: Mapping[str, Any]) -> Task:
    task_id, prompt, declaration, tests, reference, buggy, entry_point = text_fields(
        row,
        *("task_id", "prompt", "declaration", "test"),
        *("canonical_solution", "buggy_solution", "entry_point"),
    )
    prefix = task_id.partition("/")[0]
    if prefix not in _LANGUAGES:
        raise ValueError(f"HumanEvalPack's {prefix!r} is not one of {', '.join(_LANGUAGES)}")
    language, stop = _LANGUAGES[prefix]
    starter = prompt
    if language == "cpp":
        starter = _missing_includes(declaration, prompt) + prompt
    elif language == "go":
        starter = f"package main\n\n{_missing_imports(prompt)}{prompt}"
        tests = "\n".join(text_fields(row, "test_setup", "test"))
    return Task(
        id=task_id,
        prompt=chat_prompt(language, starter),
        language=language,
        starter=starter,
        stop=stop,
        entry_point=_as_declared(entry_point, declaration),
        tests=tests,
        reference=starter + reference,
        counterexample=starter + buggy,
        timeout=15,
    )


def _missing_includes(declaration: str, prompt: str) -> str:
    """Solutions rely on headers that only the declaration names."""
    includes = re.findall(r"^#include.*\n", declaration, re.MULTILINE)
    return "".join(line for line in includes if line not in prompt)


def _missing_imports(prompt: str) -> str:
    missing = [f'"{package}"' for package in _GO_PACKAGES if f'"{package}"' not in prompt]
    return f"import ({'; '.join(missing)})\n"


def _as_declared(entry_point: str, declaration: str) -> str:
    """Some rows give the name in another letter case, or in Python's spelling."""
    spellings = {word.replace("_", "").lower(): word for word in re.findall(r"\w+", declaration)}
    return str(spellings.get(entry_point.replace("_", "").lower(), entry_point))
