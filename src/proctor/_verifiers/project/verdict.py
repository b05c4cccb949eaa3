"""The grade that a runner's outcome earns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from proctor._core.grade import Failure, Grade, Group, Reported, Verdict
from proctor._core.job import Execution
from proctor._core.text import clip, decode
from proctor._verifiers.outcome import how_it_ended, limit_hit, with_output
from proctor._verifiers.project.baseline import Baseline
from proctor._verifiers.project.runners.runner import Outcome
from proctor._verifiers.project.trial import Trials


def grade_of(
    outcome: Outcome, baseline: Baseline, trials: Trials, edited: Collection[str] = ()
) -> Grade:
    execution = outcome.execution
    halt = limit_hit(execution, trials.limits, "The test run")
    tricks = _tricks(outcome, baseline, trials, edited)
    if outcome.tests is None:
        return with_output(halt or _by_status(outcome, tricks.get("")), execution)
    tests = baseline.marked(outcome.tests, trials.runner)
    if fails_outside_tests(outcome) and not baseline.ignores_status:
        tricks.setdefault("", f"No test failed, but the runner {how_it_ended(execution)}")
    tests = [_unless_tricked(test, tricks) for test in tests]
    counted = [test for test in tests if test.required]
    passed = sum(test.outcome == "passed" for test in counted)
    grade = halt or _failure(outcome, tests) or Grade(Verdict.PASSED)
    if len(counted) > 1 and passed < len(counted):
        message = f"{grade.message}; {passed} of {len(counted)} passed"
        grade = replace(grade, message=message, score=_score(counted, baseline))
    groups = (Group("tests", passed, len(counted)),) if counted else ()
    return with_output(replace(grade, tests=tuple(tests), groups=groups), execution)


def fails_outside_tests(outcome: Outcome) -> bool:
    """By an unhandled rejection, a leak or a crash at exit."""
    fine = ("passed", "skipped")
    return not outcome.execution.succeeded and all(t.outcome in fine for t in outcome.tests or ())


def _score(counted: Sequence[Reported], baseline: Baseline) -> float:
    """The share of the failing tests that were mended, times that of the others that were kept."""
    score = 100.0
    for was_passing in (False, True):
        share = [test for test in counted if baseline.was_passing(test.name) == was_passing]
        score *= sum(test.outcome == "passed" for test in share) / len(share) if share else 1
    return score


def _tricks(
    outcome: Outcome, baseline: Baseline, trials: Trials, edited: Collection[str]
) -> dict[str, str]:
    """By test, what the answer did that shows nothing. The empty name stands for all tests."""
    found = {}
    for test, label in outcome.tricks:
        file, name, what = label.split("|", 2)
        if label in baseline.tricks or (file and file not in edited):
            continue
        # A library of wildcards is there to be compared with anything.
        if not (name and any(name in text for text in trials.space.own_texts.values())):
            found[test] = what
    return found


def _unless_tricked(test: Reported, tricks: dict[str, str]) -> Reported:
    if test.name in tricks and test.outcome == "skipped":
        return replace(test, outcome="failed", message=tricks[test.name], required=True)
    trick = tricks.get(test.name) or tricks.get("")
    is_void = trick and test.outcome == "passed"
    return replace(test, outcome="failed", message=trick or "") if is_void else test


def _by_status(outcome: Outcome, trick: str | None) -> Grade:
    if not outcome.built:
        return _unbuilt(outcome)
    if not outcome.execution.succeeded:
        return Grade(Verdict.WRONG_ANSWER, f"The command {how_it_ended(outcome.execution)}")
    return Grade(Verdict.RUNTIME_ERROR, trick) if trick else Grade(Verdict.PASSED)


def _failure(outcome: Outcome, tests: Sequence[Reported]) -> Grade | None:
    execution = outcome.execution
    wrong = [test for test in tests if test.required and test.outcome != "passed"]
    if not wrong and any(test.required for test in tests):
        return None
    if not outcome.built:
        return _unbuilt(outcome)
    if not wrong:
        return Grade(Verdict.RUNTIME_ERROR, f"No test ran. The runner {how_it_ended(execution)}")
    ran = [test for test in wrong if test.outcome != "missing"]
    if ran == wrong or (ran and any(test.outcome == "passed" for test in tests)):
        test = ran[0]
        failure = Failure(test.name, actual=test.message or None)
        return Grade(Verdict.WRONG_ANSWER, _told(test), failure=failure)
    others = _failed(outcome)
    cause = _told(others[0]) if others else f"The runner {how_it_ended(execution)}"
    name = next(test.name for test in wrong if test.outcome == "missing")
    message = f"{clip(name, 200)} gave no result. {cause}"
    return Grade(Verdict.RUNTIME_ERROR, message, failure=Failure(name))


def _failed(outcome: Outcome) -> list[Reported]:
    """First those that are no tests, such as a file that could not be imported."""
    failed = (test for test in outcome.tests or () if test.outcome == "failed")
    return sorted(failed, key=lambda test: test.required)


def _unbuilt(outcome: Outcome) -> Grade:
    failed = _failed(outcome)
    said = _gist(failed[0].message) if failed else _first_error(outcome.execution)
    return Grade(Verdict.COMPILE_ERROR, f"The project does not build: {said}")


def _told(test: Reported) -> str:
    what = "was skipped" if test.outcome == "skipped" else "failed"
    return f"{clip(test.name, 200)} {what}: {_gist(test.message)}".removesuffix(": ")


def _gist(message: str) -> str:
    text = " ".join(message.split())
    return text if len(text) <= 300 else f"{text[:300]}..."


def _first_error(execution: Execution) -> str:
    lines = decode(execution.stderr + execution.stdout).strip().splitlines()
    placed = (line for line in lines if "error" in line.lower() and line.count(":") > 2)
    errors = (line for line in lines if "error" in line.lower() or line.count(":") > 2)
    return _gist(next(placed, None) or next(errors, lines[0] if lines else ""))
