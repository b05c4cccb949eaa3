"""One result for each test, from all that a runner said."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from proctor._core.grade import Reported
from proctor._core.text import clip

_BEST_FIRST = ("passed", "skipped", "missing", "failed")
_MESSAGE_CHARACTERS = 1000


def badness(test: Reported) -> int:
    return _BEST_FIRST.index(test.outcome)


def merged(said: Iterable[Reported]) -> tuple[Reported, ...]:
    """Of several results with one name, the worst stands. So an added pass changes nothing."""
    worst: dict[str, Reported] = {}
    for test in said:
        known = worst.get(test.name)
        if not known or badness(test) > badness(known):
            worst[test.name] = replace(
                test, message=clip(test.message.strip(), _MESSAGE_CHARACTERS)
            )
    return tuple(worst.values())


def numbered(said: Iterable[Reported]) -> Iterator[Reported]:
    """For runners that allow namesakes, each of which is a test of its own."""
    seen: Counter[str] = Counter()
    for test in said:
        seen[test.name] += 1
        yield (
            replace(test, name=f"{test.name} ({seen[test.name]})") if seen[test.name] > 1 else test
        )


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


def _went_wrong(test: Reported) -> bool:
    return test.outcome in ("failed", "missing")


def _without_pass(test: Reported, instead: Reported) -> Reported:
    return instead if test.outcome == "passed" else test
