"""The runner's own results, under the names that the harness's parsers make of its output."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from proctor._core.grade import Reported
from proctor._core.project import Instance, RunnerName
from proctor._verifiers.project.runners.results import badness

_PATH_PARAMETER = re.compile(r"(.*?)\[/(?!/)[^*]*(/[^*/]*)\]")
_METHOD = re.compile(r"\w+ \([\w.]+\)")


@dataclass(frozen=True)
class Lists:
    instance: Instance
    runner: RunnerName | None

    def results(self, tests: Sequence[Reported], titles: Mapping[str, str]) -> list[Reported]:
        """First the listed ones, by their listed names. Then those that decide nothing."""
        by_name: dict[str, Reported] = {}
        # pytest's summary has the failures last, and the last mention wins.
        order = sorted(tests, key=badness) if self.runner == "pytest" else tests
        for test in (test for test in order if test.required):
            for name in self._names(test.name, titles.get(test.name, "")):
                if test.outcome != "skipped" or name not in by_name:
                    by_name[name] = test
        wanted = dict.fromkeys((*self.instance.fail_to_pass, *self.instance.pass_to_pass))
        found = {name: _find(name, by_name) for name in wanted}
        mended, used = set(self.instance.fail_to_pass), {t.name for t in found.values() if t}
        listed = [
            replace(test, name=name, required=test.outcome != "skipped" or name in mended)
            if test
            else Reported(name, "missing")
            for name, test in found.items()
        ]
        return [*listed, *(replace(t, required=False) for t in tests if t.name not in used)]

    def could_be_stray(self, name: str, paths: Container[str]) -> bool:
        """Whether it may be other output, which a parser took for a test's name."""
        if self.runner == "pytest":
            # pytest's own tests print the results of runs that they make.
            return name.partition("::")[0] not in paths
        return self.runner != "sympy" and not _METHOD.fullmatch(name)

    def _names(self, name: str, title: str) -> Iterator[str]:
        if self.runner == "pytest":
            name = " ".join(name.replace("::()::", "::").split())
            name = name.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")
            yield from (name, cut := name.partition(" ")[0])
            if "[" in cut and "]" in cut:
                yield (cut := cut[: cut.rindex("]") + 1])
            if shortened := _PATH_PARAMETER.fullmatch(cut):
                yield f"{shortened[1]}[{shortened[2]}]"
        elif self.runner == "sympy":
            yield name.rpartition("::")[2]
        else:
            owner, _, method = name.rpartition(".")
            yield from filter(None, (name, f"{method} ({owner})", f"{method} ({name})", title))


def _find(name: str, by_name: Mapping[str, Reported]) -> Reported | None:
    # After a test whose cases failed, unittest starts the next on the same line.
    if found := by_name.get(name) or by_name.get(name.rpartition(" ... ")[2]):
        return found
    is_cut = name.count("[") > name.count("]") and "::" in name
    begun = (test for each, test in by_name.items() if is_cut and each.startswith(name))
    return max(begun, key=badness, default=None)
