"""From one commit to a row of a suite, or to the reason why not."""

import os
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from proctor._answers.reply import final_answer
from proctor._core.errors import HarnessError, InputError, MissingToolError, SetupError
from proctor._core.model import Model, Request
from proctor._core.project import Environment, RunnerName, Tree
from proctor._core.stopping import Stop, Stopped
from proctor._core.task import Task
from proctor._graders.local import LocalGrading
from proctor._mining import prompts
from proctor._mining.deciding import NO_TOOL, DroppedError, deciding_tests
from proctor._mining.detection import package_of
from proctor._mining.history import Change
from proctor._mining.needs import with_needs
from proctor._mining.suite_file import SuiteFile
from proctor._results.text.redact import public_name
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._tasks.native.tasks import task_from_test

COMMIT_SECONDS = 600


@dataclass(frozen=True)
class Found:
    row: dict[str, Any]
    fail_to_pass: list[str]


class Miner:
    """Safe from several threads."""

    def __init__(
        self,
        repo: Path,
        file: SuiteFile,
        grading: LocalGrading,
        runner: RunnerName | None,
        model: Model | None,
        seconds: float,
    ) -> None:
        self.repo, self._file, self._grading = repo, file, grading
        self._runner, self._model, self._seconds = runner, model, seconds
        self._home = file.path.resolve().parent
        # Why each cannot be built, so that no other commit waits for it to fail again.
        self._unbuilt: dict[Environment | None, str] = {}

    def mine(self, change: Change, stop: Stop) -> Found:
        """Raises DroppedError."""
        try:
            row = self._row(change)
            task = self._task(row)
        except (ValueError, InputError, SetupError) as error:
            raise DroppedError("it cannot be read as a task", str(error), is_final=False) from None
        self._prepare(task)
        timer = threading.Timer(self._seconds, stop.set)
        timer.daemon = True
        timer.start()
        try:
            with stop.applied():
                mended, must_pass = deciding_tests(task, self._grading.grade)
        except Stopped:
            reason = f"its tests take more than {self._seconds:g} s"
            raise DroppedError(reason, "Raise --commit-timeout", is_final=False) from None
        finally:
            timer.cancel()
        assert task.project
        row |= {"test_files": list(task.project.focus)} if task.project.focus else {}
        return Found(row | {"must_pass": must_pass} | self._prompt(change, task), mended)

    def _row(self, change: Change) -> dict[str, Any]:
        around = SuiteFolder(self._home)
        tree = around.commit(str(self.repo), change.hash, "fix").tree
        if not (package := package_of(change, tree, self._runner)):
            raise DroppedError("no runner that Proctor knows is found", "Name one with --runner")
        words = re.findall(r"[a-z0-9]+", prompts.without_trailers(change.subject).lower())
        row: dict[str, Any] = {
            "name": "-".join([*words[:5], change.hash[:7]]),
            "prompt": change.message or change.hash,
            "repo": Path(os.path.relpath(self.repo / package.folder, self._home)).as_posix(),
            "fix": change.hash,
            "date": change.date,
            "tags": [],
            "runner": package.runner,
        }
        row |= {"runner_args": list(package.runner_args)} if package.runner_args else {}
        usual = self._file.defaults.get("environment")
        if not package.has_manifest and not (usual and usual.pip):
            return row | ({"environment": {}} if usual else {})
        return row if usual else row | {"environment": "project"}

    def _task(self, row: Mapping[str, Any]) -> Task:
        return task_from_test(row, 1, self._file.defaults, set(), SuiteFolder(self._home))

    def _prepare(self, task: Task) -> None:
        needs = task.environment
        if needs and needs.project:
            alike = replace(needs.project, files=Tree(), date=None, version=None, earlier=None)
            needs = replace(needs, project=alike)
        try:
            if needs not in self._unbuilt:
                self._grading.prepare([task])
                return
        except (SetupError, HarnessError) as error:
            if any(isinstance(each, MissingToolError) for each in (error, error.__cause__)):
                raise DroppedError(NO_TOOL, str(error), is_final=False) from None
            if needs is None:
                raise DroppedError(
                    "its runner does not start", str(error), is_final=False
                ) from None
            self._unbuilt[needs] = str(error)
        raise DroppedError("its environment cannot be built", self._unbuilt[needs], is_final=False)

    def _prompt(self, change: Change, task: Task) -> dict[str, Any]:
        prompt, noted = prompts.without_trailers(change.message) or change.hash, {}
        if self._model:
            reply = self._model.generate(Request(prompts.request_to_rewrite(prompt, task)))
            if reply.error or reply.truncated or not (prompt := final_answer(reply.text).strip()):
                raise DroppedError("the model wrote no prompt", reply.error or "", is_final=False)
            noted = {
                "description": f"The prompt was written by {public_name(self._model.info.id)}."
            }
        kind = re.match(r"(fix|feat|perf|refactor)\b", change.subject.lower())
        tags = [*(kind.groups() if kind else ()), *prompts.flags_of(prompt, task)]
        tags = [
            task.project.runner if task.project else "",
            *tags,
            *[prompts.BY_A_MODEL] * bool(noted),
        ]
        return {"prompt": with_needs(prompt, task), "tags": tags, **noted}
