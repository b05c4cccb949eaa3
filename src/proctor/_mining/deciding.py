"""Trying a commit as a task: which tests fail before it, and pass after it, every time."""

from collections import Counter
from collections.abc import Callable

from proctor._core.grade import Grade, Submission
from proctor._core.task import Task
from proctor._mining.naming import Naming
from proctor._mining.needs import added_tests
from proctor._verifiers.project.names import family_of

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
    others = {name for name in unrequired if name not in stale}
    naming = Naming([test.name for test in after.tests], required, others, known)
    return mended, naming.must_pass(mended, added_tests(task))
