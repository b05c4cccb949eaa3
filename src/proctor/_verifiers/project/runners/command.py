"""Any shell command, with or without a report in JUnit XML."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.text import decode
from proctor._verifiers.project.runners.folder import PROJECT, project_job
from proctor._verifiers.project.runners.junit_xml import cases_in, result_of
from proctor._verifiers.project.runners.landlock import with_landlock_shims
from proctor._verifiers.project.runners.results import held_to_status, merged
from proctor._verifiers.project.runners.runner import Outcome, Runner

_NOT_FOUND = re.compile(r"(?<!\S)([\w.+-]++): (?:command )?not found")


class Command(Runner):
    def prepare(self, sandbox: Sandbox) -> str:
        if sandbox.has_own_root:
            # It raises where the image has no shell.
            sandbox.run(project_job(":", {}, Limits()))
        return "sh"

    def run(
        self, project: Project, files: Mapping[str, bytes], sandbox: Sandbox, limits: Limits
    ) -> Outcome:
        assert project.command
        report = project.junit or ""
        # Only a report that the command writes counts.
        files = {path: text for path, text in files.items() if not fnmatchcase(path, report)}
        job = with_landlock_shims(
            project_job(project.command, files, limits), sandbox.confinement.backend
        )
        execution = sandbox.run(replace(job, fetch=(f"{PROJECT}/{report}",) if report else ()))
        if not execution.succeeded:
            _check_programs(project.command, execution, sandbox)
        tests = held_to_status(merged(_results(execution)), execution) if report else None
        return Outcome(execution, tests)


def _results(execution: Execution) -> Iterator[Reported]:
    for case in (case for report in execution.files.values() for case in cases_in(report)):
        # Some runners give the name as the class too.
        parts = dict.fromkeys(filter(None, (case.classname, case.name)))
        yield result_of(case, ".".join(parts))


def _check_programs(command: str, execution: Execution, sandbox: Sandbox) -> None:
    """An answer can print the shell's complaint too, so the shell is asked again without it."""
    words = set(re.findall(r"[\w./+-]+", command))
    for program in sorted(words.intersection(_NOT_FOUND.findall(decode(execution.stderr[:9999])))):
        is_run = re.search(
            rf"(^|[;&|(\n])\s*(\w+=\S*\s+)*{re.escape(program)}(?![\w./=-])", command
        )
        lookup = project_job('command -v "$1"', {}, Limits(), program)
        if is_run and not sandbox.run(lookup).succeeded:
            raise BrokenTaskError(
                f"Its command needs {program}, which is not on the sandbox's PATH"
            )
