"""Which tests an answer must pass, as the probe found them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from proctor._core.grade import Reported
from proctor._verifiers.project.names import Index, family_of, file_of
from proctor._verifiers.project.runners.runner import EXPECTED_FAILURE, Runner


@dataclass(frozen=True)
class Baseline:
    # A name that changes between runs is given as its family's.
    required: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    # Those that the untouched project passes, and those that must do better than fail as expected.
    passing: tuple[str, ...] = ()
    truly: tuple[str, ...] = ()
    # With no reference, some tests show only once the answer makes them load. All of them
    # count, or those that `must_pass` has.
    everything: bool = False
    wanted: tuple[str, ...] = ()
    # Of those: which the untouched project skips, whether the tests' text can skip others, and
    # the tests that the starting source has inline.
    excused: tuple[str, ...] = ()
    may_skip: bool = False
    inline: tuple[str, ...] = ()
    # What the task's own code does, though an answer may not start doing it.
    tricks: tuple[str, ...] = ()
    # The runner fails even where all tests pass, as for too little coverage.
    ignores_status: bool = False
    # With the reason.
    left_out: tuple[str, ...] = ()
    holding_tests: tuple[str, ...] = ()

    def key_of(self, name: str) -> str:
        return family if self.families and (family := family_of(name)) in self.families else name

    def was_passing(self, name: str) -> bool:
        return self.key_of(name) in self._sets["passing"]

    def marked(self, tests: Sequence[Reported], runner: Runner) -> list[Reported]:
        """With the required ones that are missing."""
        own = [test for test in tests if not self._is_brought(test.name, runner)]
        index, reported = Index(t.name for t in own), {self.key_of(t.name) for t in tests}
        found = {each: index.find(each) for each in self.wanted}
        chosen = {t.name for t in own} if self.everything else set().union(*found.values())
        ran = {test.name for test in own if test.outcome != "skipped"}
        # A name in `must_pass` asks for a test that runs.
        insisted = {name for names in found.values() if ran.isdisjoint(names) for name in names}

        def mark(test: Reported) -> Reported:
            key = self.key_of(test.name)
            is_excused = test.outcome == "skipped" and test.name not in insisted
            is_excused &= self.may_skip or key in self._sets["excused"]
            if key in self._sets["truly"] and test.message == EXPECTED_FAILURE:
                test = replace(test, outcome="failed")
            is_required = key in self._sets["required"] or (test.name in chosen and not is_excused)
            return replace(test, required=is_required)

        missing = [name for name in self.required if name not in reported]
        missing += [each for each, names in found.items() if not names and not missing]
        return [*map(mark, tests), *(Reported(name, "missing") for name in missing)]

    def _is_brought(self, name: str, runner: Runner) -> bool:
        is_known = name in self._sets["required"] or name.rpartition("::")[2] in self.inline
        return runner.is_inline(name) and not is_known

    @cached_property
    def _sets(self) -> dict[str, frozenset[str]]:
        fields = ("required", "passing", "truly", "excused")
        return {name: frozenset(getattr(self, name)) for name in fields}


def files_holding(tests: Sequence[Reported], runner: Runner) -> tuple[str, ...]:
    named = (test.name for test in tests if not runner.is_inline(test.name))
    return tuple(sorted({file for name in named if (file := file_of(name)) != name}))
