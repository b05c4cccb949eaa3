"""What the shells of all kinds of task have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from proctor._core.files import Files
from proctor._core.job import Job
from proctor._core.machine import usable_cores
from proctor._core.shell import Output, Work
from proctor._core.text import clip, decode, encode
from proctor._sandbox.workspace import Workspace

SHOWN_CHARACTERS = 10_000
_LONGEST_ARGUMENT = 100_000
_ASIDE = ".agent"
# It runs its argument, and so also a script with no `#!` line.
BASH = 'if command -v bash >/dev/null; then exec bash -c "$1"; else exec sh -c "$1"; fi'
# A pager or a prompt would wait for ever, and a progress bar would fill the context.
_UNATTENDED = {
    **dict.fromkeys(("PAGER", "MANPAGER", "GIT_PAGER"), "cat"),
    "GIT_EDITOR": "true",
    "PIP_PROGRESS_BAR": "off",
    "DEBIAN_FRONTEND": "noninteractive",
}


class WorkspaceShell(ABC):
    """An agent's shell on this machine."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def run(self, command: str, seconds: float) -> Output:
        return self.run_with(command, seconds, {})

    def run_with(self, command: str, seconds: float, env: Mapping[str, str]) -> Output:
        text = encode(command)
        is_long = len(text) > _LONGEST_ARGUMENT
        job = self._job(f"exec 2>&1; {BASH}", 'eval "$(cat)"' if is_long else decode(text))
        # Its wall limit counts CPU time only up to the limit on that, and that on several cores.
        limits = replace(job.limits, cpu_seconds=seconds * usable_cores(), wall_seconds=seconds)
        env = {**_UNATTENDED, **job.env, **env}
        done = self.workspace.exec(
            replace(job, limits=limits, env=env, stdin=text if is_long else b"")
        )
        said = clip(decode(done.stdout + done.stderr), SHOWN_CHARACTERS)
        return Output(said, done.status, done.ending)

    def put_aside(self, files: Files) -> str:
        """Outside the working folder. It returns where."""
        self.workspace.put({f"{_ASIDE}/{path}": content for path, content in files.items()})
        return f"{self.workspace.home}/{_ASIDE}"

    @abstractmethod
    def has_changed(self) -> bool:
        """Whether any work is known to have been done."""

    @abstractmethod
    def hand_in(self) -> Work: ...

    @abstractmethod
    def _job(self, script: str, argument: str) -> Job:
        """For `sh`, in the working folder."""
