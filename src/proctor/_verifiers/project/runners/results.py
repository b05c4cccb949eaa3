"""One result for each test, from all that a runner said."""

from collections.abc import Iterable
from dataclasses import replace

from proctor._core.grade import Reported
from proctor._core.job import Execution
from proctor._core.text import clip
from proctor._verifiers.outcome import how_it_ended

_BEST_FIRST = ("passed", "skipped", "missing", "failed")
_MESSAGE_CHARACTERS = 1000


def merged(said: Iterable[Reported]) -> tuple[Reported, ...]:
    """Of several results with one name, the worst stands. So an added pass changes nothing."""
    worst: dict[str, Reported] = {}
    for test in said:
        known = worst.get(test.name)
        if not known or _BEST_FIRST.index(test.outcome) > _BEST_FIRST.index(known.outcome):
            worst[test.name] = replace(
                test, message=clip(test.message.strip(), _MESSAGE_CHARACTERS)
            )
    return tuple(worst.values())


def accounted(said: Iterable[Reported], collected: Iterable[str], finished: bool) -> list[Reported]:
    """Of one test program, with the tests that it left unreported."""
    results = {test.name: test for test in merged(said)}
    early = "The run ended before this test did"
    expected = [results.setdefault(name, Reported(name, "missing", early)) for name in collected]
    if finished or any(map(_went_wrong, expected)):
        return list(results.values())
    # It stopped short and yet left nothing out, as a printed imitation of a report does.
    doubt = "The run ended early, so its report does not count"
    return [_without_pass(test, Reported(test.name, "missing", doubt)) for test in results.values()]


def held_to_status(tests: tuple[Reported, ...], execution: Execution) -> tuple[Reported, ...]:
    """A run can fail outside any test: by an unhandled rejection, a leak or a crash at exit."""
    if execution.succeeded or any(map(_went_wrong, tests)):
        return tests
    why = f"No test failed, but the runner {how_it_ended(execution)}"
    return tuple(_without_pass(test, Reported(test.name, "failed", why)) for test in tests)


def _went_wrong(test: Reported) -> bool:
    return test.outcome in ("failed", "missing")


def _without_pass(test: Reported, instead: Reported) -> Reported:
    return instead if test.outcome == "passed" else test
