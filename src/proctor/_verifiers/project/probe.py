"""What a task's tests say of its untouched files and of its reference."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proctor._answers.edits import EditError
from proctor._core.errors import BrokenTaskError
from proctor._core.files import with_changes
from proctor._core.grade import Reported
from proctor._core.text import clip
from proctor._verifiers.project.baseline import Baseline, files_holding
from proctor._verifiers.project.diagnosis import check_loading, explained
from proctor._verifiers.project.inline_tests import inline_test_names
from proctor._verifiers.project.names import Index, family_of
from proctor._verifiers.project.runners.runner import EXPECTED_FAILURE, Outcome
from proctor._verifiers.project.trial import Trials
from proctor._verifiers.project.verdict import fails_outside_tests, grade_of

_SKIPS = re.compile(r"(?i)skip|#\[ignore|@Disabled|@Ignore|assum|\bx(?:it|test|describe)\b|todo")
# By name, or by family: whether every result under it is a pass.
_Passes = dict[str, bool]


def probe(trials: Trials, keep_cache_in: Path) -> Baseline:
    """Raises BrokenTaskError."""
    space = trials.space
    untouched = trials.run({}, keep_cache_in=keep_cache_in)
    found = Baseline(
        tricks=tuple(label for _, label in untouched.tricks),
        inline=tuple(inline_test_names(with_changes(space.files, space.with_inline({})))),
        holding_tests=files_holding(untouched.tests or (), trials.runner),
    )
    by_what_is_known = _by_reference if space.task.reference else _by_untouched
    found = by_what_is_known(trials, found, untouched)
    if grade_of(untouched, found, trials).passed and not space.project.refactoring:
        also = f"{found.left_out[0]}. " if found.left_out else ""
        raise BrokenTaskError(
            f"The project passes its tests untouched. {also}"
            "If it is meant to, give the task `refactoring: true`"
        )
    return found


def _by_reference(trials: Trials, found: Baseline, untouched: Outcome) -> Baseline:
    try:
        changes = trials.space.answer(trials.space.task.reference or "", "solution").judged
    except EditError as error:
        raise BrokenTaskError(f"The task's own reference does not apply: {error}") from None
    first = trials.run(changes)
    found = replace(found, tricks=(*found.tricks, *(label for _, label in first.tricks)))
    if not any(test.outcome == "passed" for test in first.tests or ()) or not first.is_whole:
        _check_passes(trials, first, replace(found, everything=True))
    if first.tests is None:
        return found
    runs = [first.tests, trials.run(changes).tests or ()]
    found = replace(
        found,
        families=_families(*runs),
        ignores_status=fails_outside_tests(first),
        holding_tests=(*found.holding_tests, *files_holding(first.tests, trials.runner)),
    )
    before = _passes(untouched.tests or (), found)
    own = [test for test in first.tests if not _is_brought(test.name, before, found, trials)]
    passes = [_passes(run, found) for run in runs]
    wanted = trials.space.project.must_pass
    groups = [[found.key_of(test.name) for test in each] for each in _chosen(wanted, own)]
    keys = list(dict.fromkeys(key for group in groups for key in group))
    unsteady = [key for key in keys if passes[0].get(key, False) != passes[1].get(key, False)]
    failed = [key for key in keys if not (passes[0].get(key) or key in unsteady)]
    old = _already_failing(trials, found, failed)
    # A name in `must_pass` asks for at least one test.
    old -= {key for group in groups if wanted and old.issuperset(group) for key in group}
    required = [key for key in keys if key not in old and key not in unsteady]
    expected = {found.key_of(t.name) for t in first.tests if t.message == EXPECTED_FAILURE}
    stood_in = {
        found.key_of(t.name) for t in untouched.tests or () if t.message == EXPECTED_FAILURE
    }
    truly = [key for key in required if key not in expected]
    found = replace(
        found,
        required=tuple(required),
        truly=tuple(truly),
        passing=tuple(
            k for k in required if before.get(k) and (k in expected or k not in stood_in)
        ),
        left_out=(
            *(
                f"{key} is left out, as the repository already had it failing"
                for key in sorted(old)
            ),
            *(
                f"{key} is left out, as the reference passed it only once in two"
                for key in unsteady
            ),
        ),
    )
    _check_passes(trials, first, found)
    return found


def _chosen(wanted: Sequence[str], tests: Sequence[Reported]) -> list[list[Reported]]:
    """For each name in `must_pass`. Without those that are skipped, unless none would be left."""
    if not wanted:
        return [[test for test in tests if test.outcome != "skipped"]]
    by_name = {test.name: test for test in tests}
    index, chosen = Index(by_name), []
    for each in wanted:
        named = [by_name[name] for name in index.find(each)] or [Reported(each, "missing")]
        chosen.append([test for test in named if test.outcome != "skipped"] or named)
    return chosen


def _is_brought(name: str, before: _Passes, found: Baseline, trials: Trials) -> bool:
    is_known = found.key_of(name) in before or name.rpartition("::")[2] in found.inline
    return trials.runner.is_inline(name) and not is_known


def _already_failing(trials: Trials, found: Baseline, keys: Sequence[str]) -> set[str]:
    """In the starting files alone."""
    passes = _passes(trials.run({}, hidden=False).tests or (), found) if keys else {}
    # A hidden file that does not load may hold new tests.
    return {key for key in keys if passes.get(key) is False and key not in trials.space.hidden}


def _check_passes(trials: Trials, reference: Outcome, found: Baseline) -> None:
    if not (grade := grade_of(reference, found, trials)).passed:
        head = f"The task's own reference fails here ({grade.verdict}: {clip(grade.message, 500)})"
        raise BrokenTaskError(explained(head, reference, trials.space))


def _by_untouched(trials: Trials, found: Baseline, untouched: Outcome) -> Baseline:
    check_loading(trials, untouched)
    tests, wanted = untouched.tests or (), trials.space.project.must_pass
    if any(family_of(test.name) != test.name for test in tests):
        found = replace(found, families=_families(tests, trials.run({}).tests or ()))
    # What failed may be no test, but a file that cannot be imported until it is mended.
    real = [test for test in tests if test.required]
    index = Index(test.name for test in real)
    named = {name for each in wanted for name in index.find(each)}
    counted = [t for t in real if t.outcome != "skipped" and (t.name in named or not wanted)]
    # A run that ended early may have named tests that a whole run would skip.
    required = dict.fromkeys(found.key_of(t.name) for t in counted if t.outcome != "missing")
    skipped = [found.key_of(test.name) for test in tests if test.outcome == "skipped"]
    passes = _passes(tests, found)
    return replace(
        found,
        required=tuple(required),
        passing=tuple(key for key in required if passes[key]),
        everything=not wanted,
        wanted=wanted,
        excused=tuple(skipped) if len(skipped) < len(tests) else (),
        may_skip=any(map(_SKIPS.search, trials.space.own_texts.values())),
    )


def _families(first: Sequence[Reported], second: Sequence[Reported]) -> tuple[str, ...]:
    """Of the names that only one run has, where the other has as unsteady a sibling."""
    one, other = ({test.name for test in run} for run in (first, second))
    return tuple(sorted(set(map(family_of, one - other)) & set(map(family_of, other - one))))


def _passes(tests: Sequence[Reported], found: Baseline) -> _Passes:
    passes: _Passes = {}
    for test in (test for test in tests if test.outcome != "skipped"):
        key = found.key_of(test.name)
        passes[key] = passes.get(key, True) and test.outcome == "passed"
    return passes
