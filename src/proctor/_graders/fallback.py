"""Tasks that are set up one by one. SWE-bench's run in a light environment, or else an image."""

from collections.abc import Callable
from dataclasses import replace

from proctor._core.errors import PREPARE_COMMAND
from proctor._core.grade import Grade, Submission, Verdict
from proctor._core.task import Task
from proctor._roots.installer import InstallOptions
from proctor._trees import commits


def has_two_ways(task: Task) -> bool:
    return bool(task.project and task.project.instance)


def stands_alone(task: Task) -> bool:
    """Whether a failure to set it up leaves only this task unscored."""
    return has_two_ways(task) or bool(task.script)


def is_fetched_late(task: Task) -> bool:
    """An instance's image is large, so it waits for the run that needs it."""
    return has_two_ways(task) and bool(task.environment and task.environment.image)


class Fallback:
    """Safe from several threads. A task that cannot be set up does not stop the others."""

    def __init__(self, install: InstallOptions | None) -> None:
        self._may_fetch = bool(install)
        # By task: why its light environment does not serve.
        self._faults: dict[Task, str] = {}

    def clone(self, task: Task) -> None:
        """Raises SetupError."""
        if task.files and task.files.commit and not is_fetched_late(task):
            commits.repository_of(task.files.commit, may_fetch=self._may_fetch)

    def note(self, task: Task, fault: str) -> None:
        self._faults[task] = fault

    def settled(self, task: Task) -> Task:
        """As it runs, once it has been graded."""
        return (task in self._faults and _in_image(task)) or task

    def grade(self, submission: Submission, grade: Callable[[Submission], Grade]) -> Grade:
        task = submission.task
        if is_fetched_late(task):
            self._faults.setdefault(task, "It has no light environment")
        if task not in self._faults:
            if not (first := grade(submission)).broken_task:
                return first
            self.note(task, first.message)
        fault, _, output = self._faults[task].partition("\n")
        if imaged := _in_image(task):
            if not (second := grade(replace(submission, task=imaged))).verdict.is_error:
                return second
            said = second.message.replace(
                f"run: {PREPARE_COMMAND}", "add --prepare to this command"
            )
            fault = f"{fault.rstrip('.')}. In its image: {' '.join(said.split())}"
        return Grade(Verdict.HARNESS_ERROR, f"{fault}\n{output}".strip(), broken_task=True)


def _in_image(task: Task) -> Task | None:
    instance = task.project and task.project.instance
    if not (instance and instance.image and instance.eval_script):
        return None
    return replace(task, environment=instance.image)
