"""Any shell command, with or without a report in JUnit XML."""

import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from proctor._core.errors import BrokenTaskError, SetupError
from proctor._core.files import Files
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._core.text import decode
from proctor._roots.toolchains.toolchain import Toolchain, locate
from proctor._trees.checkouts import PROJECT, in_project
from proctor._trees.trees import paths_of
from proctor._verifiers.project.runners.junit_xml import cases_in, result_of
from proctor._verifiers.project.runners.results import numbered
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner
from proctor._verifiers.project.runners.scripts import started_by, with_end_mark

_NOT_FOUND = re.compile(r"(?<!\S)([\w.+-]++): (?:command )?not found")
# A command may use these wherever the user has installed them.
_LANGUAGES = (
    "node",
    "npm",
    "ruby",
    "php",
    "lua",
    "perl",
    "Rscript",
    "java",
    "javac",
    "go",
    "rustc",
)


class Command(Runner):
    name, install, version = "the command", "It needs /bin/sh.", "echo sh"

    def toolchain_for(self, project: Project, sandbox: Sandbox) -> Toolchain | None:
        words = set(re.findall(r"[\w.+-]+", f"{project.command} {project.setup}"))
        words |= {"node"} if "npm" in words else set()
        return (
            None if sandbox.root.image else _toolchain(tuple(n for n in _LANGUAGES if n in words))
        )

    def scripts(self, project: Project, files: Files) -> Collection[str]:
        started = started_by(project.command or "", files)
        # With nothing else to mend, the script is what the task is about.
        return started if files.keys() - started else ()

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        command, report, word = project.command or "", project.junit, secret()
        marked = {}
        if not report:
            hidden = paths_of(project.hidden)
            for path in started_by(command, files):
                is_own = path in hidden or (path not in project.edit and len(files) > 1)
                if is_own and (text := with_end_mark(path, files[path], word)):
                    marked[path] = text

        def read(execution: Execution) -> Outcome:
            if not execution.succeeded:
                self._check_programs(project, execution, sandbox)
            if report:
                return Outcome(execution, tuple(numbered(_results(execution))))
            has_ended = not (marked and execution.succeeded) or f"{word}.ended" in execution.files
            trick = ("", f"||The run ended before {', '.join(marked)} did")
            return Outcome(execution, None, tricks=() if has_ended else (trick,))

        # Only a report that the command writes counts.
        stale = [f"{PROJECT}/{path}" for path in files if report and fnmatchcase(path, report)]
        fetch = f"{PROJECT}/{report}" if report else f"{word}.ended"
        return Invocation(command, read, files=in_project(marked), removed=stale, fetch=(fetch,))

    def _check_toolchain(self, outcome: Outcome, files: Files, sandbox: Sandbox) -> None:
        pass

    def _check_programs(self, project: Project, execution: Execution, sandbox: Sandbox) -> None:
        """An answer can print the shell's complaint too, so the shell is asked again without it."""
        command, said = project.command or "", decode(execution.stderr[:9999])
        words = set(re.findall(r"[\w./+-]+", command))
        for program in sorted(words.intersection(_NOT_FOUND.findall(said))):
            is_run = re.search(
                rf"(^|[;&|(\n])\s*(\w+=\S*\s+)*{re.escape(program)}(?![\w./=-])", command
            )
            lookup = replace(self._version(sandbox), script='command -v "$1"', arguments=(program,))
            if is_run and not self._execute(lookup, {}, sandbox, Limits()).succeeded:
                raise BrokenTaskError(
                    f"Its command needs {program}, which is not on the sandbox's PATH"
                )


def _results(execution: Execution) -> Iterator[Reported]:
    reports = (execution.files[path] for path in sorted(execution.files))
    for case in (case for report in reports for case in cases_in(report)):
        # Some runners give the name as the class too.
        parts = dict.fromkeys(filter(None, (case.classname, case.name)))
        yield result_of(case, ".".join(parts))


@cache
def _toolchain(names: tuple[str, ...]) -> Toolchain:
    programs = {}
    for name in filter(shutil.which, names):
        with suppress(SetupError):
            programs[name] = locate(name)
    return Toolchain("", programs)
