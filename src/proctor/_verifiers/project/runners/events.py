"""The report of a reporter of Proctor's own: lines of JSON, each after the run's secret word."""

import json
from contextlib import suppress

from proctor._core.grade import Reported
from proctor._core.text import decode
from proctor._verifiers.project.runners.results import accounted


def read_events(report: bytes, token: str) -> tuple[Reported, ...]:
    said, collected, finished = [], [], False
    for line in decode(report).split(f"{token} ")[1:]:
        # A job that is stopped may leave half a line.
        with suppress(ValueError, RecursionError):
            match json.loads(line.partition("\n")[0]):
                case ["collected", str(name), _]:
                    collected.append(name)
                case ["passed" | "failed" | "skipped" as outcome, str(name), str(message)]:
                    said.append(Reported(name, outcome, message))
                case ["finished", _, _]:
                    finished = True
    return tuple(accounted(said, collected, finished))
