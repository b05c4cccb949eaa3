"""Trying a commit as a task: which tests fail before it, and pass after it, every time."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from proctor._core.grade import Grade, Reported, Submission
from proctor._core.task import Task
from proctor._mining.needs import added_tests
from proctor._verifiers.project.names import Index, family_of

_MOST_NAMED = 20
_BOUNDARY = re.compile(r"::|/| > |\.(?=\w)(?!(?:py|go|rs|[cm]?[jt]sx?|test|spec)\b)")
# It changes nothing that runs.
_IDLE = """\
diff --git a/notes-of-no-effect.txt b/notes-of-no-effect.txt
new file mode 100644
--- /dev/null
+++ b/notes-of-no-effect.txt
@@ -0,0 +1 @@
+Nothing.
"""


NO_TOOL = "this machine lacks a tool for it"


class DroppedError(Exception):
    def __init__(self, reason: str, detail: str = "", *, is_final: bool = True) -> None:
        """One that is not final may go another way on another try."""
        self.reason, self.detail, self.is_final = reason, detail, is_final


def deciding_tests(task: Task, grade: Callable[[Submission], Grade]) -> tuple[list[str], list[str]]:
    """Those that the fix mends, and all of `must_pass`. Raises DroppedError.

    With the probe's own runs, the tests have then failed twice and passed three times.
    """
    before = grade(Submission(task, _IDLE, "patch"))
    if before.broken_task and "passes its tests untouched" in before.message:
        raise DroppedError("its tests pass before the fix")
    if before.verdict.is_error:
        reason = "its tests fail after the fix" if before.broken_task else "it could not be run"
        raise DroppedError(reason, before.message, is_final=False)
    after = grade(Submission(task, task.reference or "", "solution"))
    if before.score or not after.passed:
        raise DroppedError(
            "its tests are not steady", after.message, is_final=not after.verdict.is_error
        )
    passing = {test.name for test in before.tests if test.outcome == "passed"}
    required = [test.name for test in after.tests if test.required]
    # A case whose name changes between runs has passed before, under another.
    renamed = Counter(map(family_of, passing.difference(test.name for test in after.tests)))
    known = {test.name for test in before.tests}
    fresh = Counter(family_of(name) for name in required if name not in known)
    steady = {family for family in fresh if fresh[family] == renamed[family]}
    mended = [
        name
        for name in required
        if name not in passing and (name in known or family_of(name) not in steady)
    ]
    # One that has always failed is left out by itself, so its file can still be named as a whole.
    stale = {t.name for t in before.tests if t.outcome == "failed"}
    stale &= {t.name for t in after.tests if t.outcome == "failed"}
    unrequired = (t.name for t in after.tests if not t.required and t.outcome != "skipped")
    others = [name for name in unrequired if name not in stale]
    # A name that changes between runs must not be written down.
    named = list(dict.fromkeys(_steady(name, before.tests) for name in mended))
    if len(named) > _MOST_NAMED:
        named = list(dict.fromkeys(re.sub(r"(?s)\[.*\]$", "", name) for name in named))
    if len(named) > _MOST_NAMED:
        # Where nothing loads before the fix, the tests that it brings say the most.
        added = added_tests(task)
        named = [name for name in named if _BOUNDARY.split(name)[-1] in added] or named
    among_others = Index(others).find
    named = [name for name in named[:_MOST_NAMED] if not among_others(name)]
    is_whole = {*named} >= {*required}
    return mended, list(dict.fromkeys([*named, *(() if is_whole else _groups(required, others))]))


def _steady(name: str, before: Sequence[Reported]) -> str:
    is_known = any(test.name == name for test in before)
    return name if is_known else re.sub(r"(?s)(?<=\w)\[.*\]$", "", name)


def _groups(required: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    """For each test, the widest start of its name that takes in none of the others."""
    index = Index([*required, *others])

    @cache
    def members(start: str) -> frozenset[str]:
        found = frozenset(index.find(start))
        return found if found.isdisjoint(others) else frozenset()

    for name in required:
        # With its slash, a folder cannot be taken for a test's short name.
        ends = (each.start() + (each[0] == "/") for each in _BOUNDARY.finditer(name))
        starts = [name[:end] for end in ends if end and name in members(name[:end])]
        # Of those that take in the same tests, the longest is the plainest.
        yield max((s for s in starts if members(s) == members(starts[0])), key=len, default=name)
