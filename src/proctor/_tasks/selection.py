"""Choosing some of a suite's tasks."""

import operator
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial

from proctor._core.errors import InputError
from proctor._core.options import SelectionOptions
from proctor._core.task import Suite, Task
from proctor._tasks.formats.values import as_date
from proctor._tasks.suite import task_finder

_TAGS_NAMED = 20


def select(
    suite: Suite, options: SelectionOptions, among: Iterable[str] | None = None
) -> dict[int, Task]:
    """The tasks that the options leave, by their position in the suite."""
    wanted, asked = {task.id for task in suite.tasks}, []
    for flag, find, given in (
        ("--task", _matching, options.get("task")),
        ("--tag", _tagged, options.get("tag")),
        ("--since", partial(_dated, operator.ge), options.get("since")),
        ("--until", partial(_dated, operator.le), options.get("until")),
    ):
        if values := _listed(given):
            wanted &= {id for value in values for id in find(suite, value)}
            asked.append(f"{flag} {', '.join(values)}")
    if not wanted:
        raise InputError(f"No task of {suite.info.id} matches {' and '.join(asked)}")
    if among is not None:
        wanted &= set(among)
    if not wanted:
        raise InputError(f"There is no sample for the tasks that match {' and '.join(asked)}")
    chosen = [(position, task) for position, task in enumerate(suite.tasks) if task.id in wanted]
    return dict(chosen[: options.get("limit")])


def _listed(given: object) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(str, given))
    return [] if given in (None, "") else [str(given)]


def _matching(suite: Suite, pattern: str) -> list[str]:
    if exact := task_finder(suite)(pattern):
        return [exact.id]
    if ids := [t.id for t in suite.tasks if fnmatchcase(t.id.casefold(), pattern.casefold())]:
        return ids
    examples = ", ".join(t.id for t in suite.tasks[:3])
    raise InputError(f"No task of {suite.info.id} matches {pattern!r}. Its first are {examples}.")


def _tagged(suite: Suite, tag: str) -> list[str]:
    if ids := [t.id for t in suite.tasks if tag.strip().casefold() in map(str.casefold, t.tags)]:
        return ids
    known = sorted({tag.casefold() for task in suite.tasks for tag in task.tags})
    named = ", ".join(known[:_TAGS_NAMED]) + ", ..." * (len(known) > _TAGS_NAMED)
    hint = f"Its tags are {named}" if known else "It has no tags"
    raise InputError(f"No task of {suite.info.id} has the tag {tag!r}. {hint}.")


def _dated(keeps: Callable[[str, str], bool], suite: Suite, typed: str) -> list[str]:
    try:
        day = as_date(typed)
    except ValueError as error:
        raise InputError(f"The day for --since or --until {error}") from None
    if not any(task.date for task in suite.tasks):
        raise InputError(
            f"No task of {suite.info.id} has a date, for --since or --until to choose by"
        )
    return [task.id for task in suite.tasks if task.date and keeps(task.date, day)]
