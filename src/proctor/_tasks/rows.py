"""Recognising each row's format from its fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, repeat
from typing import Any

from proctor._core.errors import InputError
from proctor._core.task import Task
from proctor._tasks.benchmarks import (
    apps,
    bigcodebench,
    evalplus,
    humaneval,
    humanevalpack,
    livecodebench,
    mbpp,
    multipl_e,
)
from proctor._tasks.checks import checks_nothing
from proctor._tasks.formats.fields import Fields, renamed
from proctor._tasks.formats.values import Row, blaming, fields_of, shown
from proctor._tasks.native.suite_folder import SuiteFolder

# Modules with FIELDS and task_from_row. A format comes before those whose fields it includes.
_LOADERS = (livecodebench, bigcodebench, evalplus, humanevalpack, multipl_e, mbpp, apps, humaneval)
# What a suite's `config` also sets for rows in a benchmark's format.
_GENERAL_DEFAULTS = ("timeout", "memory", "model", "shared_process", "environment")


def tasks_from_rows(rows: Sequence[Mapping[str, Any]], fields: Fields = ()) -> tuple[Task, ...]:
    """Raises InputError, which names the row."""
    numbered = (Row(f"task {n}", row) for n, row in enumerate(rows, 1))
    return tuple(TaskReader(fields).tasks(numbered, {}))


@dataclass
class TaskReader:
    fields: Fields = ()
    # The keys that had no effect.
    ignored: set[str] = field(default_factory=set)
    # Where a data set has a row with no tests. Such a row is left out.
    untested: list[str] = field(default_factory=list)
    # The settings that the rows' benchmark prescribes.
    sampling: dict[str, Any] = field(default_factory=dict)
    listed_by_id: bool = False
    leaderboard: str | None = None
    around: SuiteFolder = field(default_factory=SuiteFolder)
    _seen: dict[str, tuple[str, int | None]] = field(default_factory=dict)

    def tasks(self, rows: Iterable[Row], defaults: Mapping[str, Any]) -> Iterator[Task]:
        """It keeps no row and no task, as one may take hundreds of megabytes."""
        return filter(None, map(self._read, rows, count(1), repeat(defaults)))

    def _read(self, row: Row, number: int, defaults: Mapping[str, Any]) -> Task | None:
        with blaming(row.place):
            task = self._task(row.value, number, defaults)
        if self.fields and checks_nothing(task):
            self.untested.append(row.place)
            return None
        # The APPS file repeats some of its rows, word for word.
        content = hash(task) if row.value.keys() >= apps.FIELDS else None
        if task.id not in self._seen:
            self._seen[task.id] = row.place, content
            return task
        place, earlier = self._seen[task.id]
        if content is None or content != earlier:
            raise InputError(f"{row.place}: the name {shown(task.id)} is already used at {place}.")
        return None

    def _task(self, row: Any, number: int, defaults: Mapping[str, Any]) -> Task:
        row = renamed(row, self.fields) if self.fields else row
        fields = fields_of(row)
        if "instance_id" in fields and "prompt" not in fields:
            from proctor._tasks.benchmarks import swe_bench

            if lacking := sorted(swe_bench.FIELDS - fields.keys()):
                hint = " Predictions come after the suite." * ("model_patch" in fields)
                raise ValueError(f"a row of SWE-bench needs {', '.join(lacking)}.{hint}")
            self.leaderboard = "swe-bench"
            return swe_bench.task_from_row(fields, self.around)
        for loader in _LOADERS:
            if fields.keys() >= loader.FIELDS:
                self.sampling |= getattr(loader, "SAMPLING", {})
                self.listed_by_id = loader is livecodebench
                task: Task = loader.task_from_row(fields)
                given = {key: defaults[key] for key in _GENERAL_DEFAULTS if defaults.get(key)}
                return replace(task, **given)
        if "prompt" not in fields and fields.keys() & {"completion", "solution", "reply"}:
            raise ValueError(
                "this is a row of a samples file, not of a suite. The suite comes first. "
                "For a data set, name its columns with --field."
            )
        # Its validation library takes longer to import than a public benchmark takes to load.
        from proctor._tasks.native.tasks import task_from_test

        return task_from_test(row, number, defaults, self.ignored, self.around)
