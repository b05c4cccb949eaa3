"""The report of a reporter of Proctor's own: lines of JSON, each after the run's secret word."""

import json
import re
from contextlib import suppress

from proctor._core.grade import Reported
from proctor._core.job import Execution
from proctor._core.text import decode
from proctor._verifiers.project.runners.results import accounted
from proctor._verifiers.project.runners.runner import EXPECTED_FAILURE, Outcome

_SYNTAX_ERROR = re.compile(r"^\W*(Syntax|Indentation|Tab)Error\b", re.MULTILINE)


def read_events(execution: Execution, report: bytes, token: str) -> Outcome:
    said, tricks, finished = [], [], False
    collected: dict[str, str] = {}
    for line in decode(report).split(f"{token} ")[1:]:
        # A job that is stopped may leave half a line.
        with suppress(ValueError, RecursionError):
            match json.loads(line.partition("\n")[0]):
                case ["collected", str(name), title]:
                    collected[name] = str(title or "")
                case ["split", str(name), _]:
                    # Each of its cases has reported.
                    collected.pop(name, None)
                case ["passed" | "failed" | "skipped" as outcome, str(name), str(message)]:
                    said.append(Reported(name, outcome, message))
                case ["xfailed", str(name), _]:
                    said.append(Reported(name, "passed", EXPECTED_FAILURE))
                case ["unloaded", str(name), str(message)]:
                    said.append(Reported(name, "failed", message, required=False))
                case ["trick", str(name), str(label)] if label.count("|") > 1:
                    tricks.append((name, label))
                case ["finished", _, _]:
                    finished = True
    faults = [test.message for test in said if not test.required]
    faults += [] if said else [decode(execution.stderr[-20_000:])]
    built = not any(map(_SYNTAX_ERROR.search, faults))
    tests = tuple(accounted(said, collected, finished))
    return Outcome(execution, tests, built, tuple(tricks), collected)
