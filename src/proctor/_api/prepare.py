"""`proctor.prepare`."""

import os
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from proctor._core.errors import PREPARE_COMMAND, InputError, SetupError
from proctor._core.grade import settings_of
from proctor._core.options import (
    FilePath,
    PrepareOptions,
    SelectionOptions,
    check_options,
    flag_name,
    flags_of,
)
from proctor._core.task import Suite, Task
from proctor._graders.fallback import is_fetched_late
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.installers import all_installers
from proctor._sandbox.interpreter import find_interpreter
from proctor._solvers.agents.declaration import declaration_of
from proctor._solvers.agents.installation import agent_installers
from proctor._tasks.formats.fields import parse_fields
from proctor._tasks.load import as_suite
from proctor._tasks.packing import commits_of
from proctor._tasks.rows import tasks_from_rows
from proctor._tasks.selection import select
from proctor._tasks.suite import suite_of
from proctor._trees import commits

_LONGEST_SELECTION = 200


@dataclass(frozen=True)
class Prepared:
    """An environment that is ready."""

    # What a run records it as.
    name: str
    description: str
    folder: Path
    versions: tuple[str, ...]
    # The packages whose install scripts were not run.
    skipped_scripts: tuple[str, ...]


def prepare(
    suite: Suite | FilePath | Sequence[Mapping[str, Any]] | None = None,
    **options: Unpack[PrepareOptions],
) -> list[Prepared]:
    """Downloads a suite and builds its environments, but for those that are already whole.

    As for a `Grader`, `suite` may also be a list of tasks.
    """
    check_options(options, PrepareOptions)
    if suite is None:
        if not options.get("agent"):
            raise InputError("Name a suite to prepare, or an agent with --agent.")
        return _prepare(None, options)
    if isinstance(suite, Suite | str | os.PathLike):
        with naming(suite, options):
            return _prepare(as_suite(suite, {**options, "prepare": True}), options)
    tasks = tasks_from_rows(suite, parse_fields(options.get("field")))
    return _prepare(suite_of("the list of tasks", tasks), options)


def needed_installers(tasks: Collection[Task], options: Mapping[str, Any]) -> list[Installer]:
    python, agent = (
        find_interpreter(settings_of(options).python).executable,
        declaration_of(options),
    )
    return [
        *all_installers((task for task in tasks if not is_fetched_late(task)), python),
        *(agent_installers(agent, tasks, python) if agent else ()),
    ]


def _prepare(suite: Suite | None, options: PrepareOptions) -> list[Prepared]:
    tasks = list(select(suite, options).values()) if suite else []
    install = InstallOptions(bool(options.get("allow_scripts")), bool(options.get("quiet")))
    ready, problems = [], []
    for name in {name for task in tasks if not is_fetched_late(task) for name in commits_of(task)}:
        try:
            commits.repository_of(name, may_fetch=True)
        except SetupError as error:
            problems += [str(error)] * (str(error) not in problems)
    for installer in needed_installers(tasks, options):
        try:
            built = installer.build(install)
        except SetupError as error:
            # The others may take long, and are still worth having.
            problems.append(str(error))
        else:
            names = installer.label, installer.title
            ready.append(Prepared(*names, built.folder, built.versions, built.skipped_scripts))
    if problems:
        raise SetupError("\n".join(problems))
    return ready


@contextmanager
def naming(suite: Suite | FilePath, options: Mapping[str, Any]) -> Iterator[None]:
    """Completes the command in the error for a missing environment. A grader knows no suite."""
    try:
        yield
    except SetupError as error:
        if PREPARE_COMMAND not in str(error) or isinstance(suite, Suite):
            raise
        command = shlex.join(["proctor", "prepare", os.fspath(suite), *_selection(options)])
        raise SetupError(str(error).replace(PREPARE_COMMAND, command)) from None


def _selection(options: Mapping[str, Any]) -> list[str]:
    fields = [f"--field={ours}={theirs}" for ours, theirs in parse_fields(options.get("field"))]
    chosen = [
        f"{flag_name(keyword)}={value}"
        for keyword in flags_of(SelectionOptions)
        if keyword != "field" and (given := options.get(keyword))
        for value in (given if isinstance(given, list | tuple) else [given])
    ]
    return fields + chosen * (len(" ".join(chosen)) <= _LONGEST_SELECTION)
