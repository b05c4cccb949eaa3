"""Measure how well language models write code.

The names in `__all__`, and those of `proctor.rewards`, are public. Every package whose name starts
with an underscore is private, and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from proctor._core.version import VERSION as __version__  # noqa: N811

if _TYPE_CHECKING:
    from proctor._api.compare import Comparison, compare
    from proctor._api.grade import grade, regrade
    from proctor._api.grader import Grader
    from proctor._api.mine import mine
    from proctor._api.prepare import prepare
    from proctor._api.report import report
    from proctor._api.run import run
    from proctor._api.signing import keygen, sign, verify
    from proctor._api.validate import validate
    from proctor._core.errors import HarnessError, ProctorError
    from proctor._core.grade import Grade, Verdict
    from proctor._harness.plugin import BaseEvaluator
    from proctor._languages.language import Language
    from proctor._runs.forecast import Forecast
    from proctor._runs.result import Run, open_run
    from proctor._tasks.load import load_suite

__all__ = [
    "BaseEvaluator",
    "Comparison",
    "Forecast",
    "Grade",
    "Grader",
    "HarnessError",
    "Language",
    "ProctorError",
    "Run",
    "Verdict",
    "__version__",
    "compare",
    "grade",
    "keygen",
    "load_suite",
    "mine",
    "open_run",
    "prepare",
    "regrade",
    "report",
    "run",
    "sign",
    "validate",
    "verify",
]

# Each loads on first use, so that the command starts quickly.
_HOMES = {
    "_api.compare": ("Comparison", "compare"),
    "_api.grade": ("grade", "regrade"),
    "_api.grader": ("Grader",),
    "_api.mine": ("mine",),
    "_api.prepare": ("prepare",),
    "_api.report": ("report",),
    "_runs.result": ("Run", "open_run"),
    "_runs.forecast": ("Forecast",),
    "_api.run": ("run",),
    "_api.signing": ("keygen", "sign", "verify"),
    "_api.validate": ("validate",),
    "_core.errors": ("HarnessError", "ProctorError"),
    "_core.grade": ("Grade", "Verdict"),
    "_languages.language": ("Language",),
    "_harness.plugin": ("BaseEvaluator",),
    "_tasks.load": ("load_suite",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(_import_module(f"proctor.{module}"), name)
    raise AttributeError(f"module 'proctor' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
