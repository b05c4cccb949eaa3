"""The evaluator of Harbor's tasks. It tries the solution, and no agent, before any answer."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from proctor._cache.builds import cached_value
from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.grade import Candidate, Grade, Submission, Verdict
from proctor._core.job import Sandbox
from proctor._core.root import Root
from proctor._core.script import Script
from proctor._core.shell import Shell
from proctor._core.task import Task
from proctor._core.text import quoted
from proctor._core.version import VERSION
from proctor._sandbox.workspace import FileError
from proctor._tasks.checks import ScriptCheck
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.script.shell import ScriptShell, advice
from proctor._verifiers.script.system import System
from proctor._verifiers.verifier import Context, Probe, Verifier


@dataclass(frozen=True, kw_only=True)
class _Probed(Probe):
    idle: Grade
    solved: Grade | None
    # The hosts that the task does without.
    excused: tuple[str, ...]


class ScriptEvaluator(Evaluator, Verifier[ScriptCheck]):
    names = ("script",)
    extension = ".sh"

    def __init__(self) -> None:
        self.verifiers = {ScriptCheck: self}

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        lacking = (f"{t.id}: {_lack(t.script)}" for t in tasks if t.script and t.script.unsupported)
        self.warnings = (*lacking, *(sandbox.confinement.gaps if sandbox.root.image else ()))
        return "the task's own"

    def extract(self, task: Task, reply: str) -> Candidate:
        return Candidate(reply, "")

    def stub(self, task: Task) -> str:
        return ""

    def candidate(self, submission: Submission) -> Candidate:
        return Candidate("", "", edits=submission)

    @contextmanager
    def shell(self, context: Context, tools: Root) -> Iterator[Shell]:
        [(_, probe)] = self._probed(context)
        assert isinstance(probe, _Probed)
        with _trial(context, probe.excused, tools.readable) as shell:
            yield shell

    def probe(self, check: ScriptCheck, context: Context) -> Probe:
        if check.script.unsupported:
            raise BrokenTaskError(_lack(check.script))
        task, sandbox, limits = context
        key = VERSION, check, task.reference, sandbox.root, sandbox.confinement, limits
        return cached_value("probe", key, _Probed, lambda _: _tried(context))[0]

    def verify(
        self, check: ScriptCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        assert isinstance(probe, _Probed)
        text = answer.edits.text if answer.edits else answer.code
        if not text.strip():
            return probe.idle
        if probe.solved and text == context.task.reference:
            return probe.solved
        commands = _commands(
            text, check.script.stages[0].agent.seconds or context.limits.cpu_seconds
        )

        def replay(shell: ScriptShell, stage: int) -> None:
            for command, seconds in commands[stage]:
                shell.run(command, seconds)

        with _trial(context, probe.excused) as shell:
            return _graded(shell, replay)


@contextmanager
def _trial(
    context: Context, excused: Collection[str] | None, readable: tuple[str, ...] = ()
) -> Iterator[ScriptShell]:
    assert context.task.script
    system = System(context.task.script, context, readable)
    with system.workspace:
        yield ScriptShell(system, context.task.script, excused)


def _graded(shell: ScriptShell, work: Callable[[ScriptShell, int], object]) -> Grade:
    stage = 0
    while True:
        work(shell, stage)
        if grade := shell.hand_in().grade:
            return grade
        stage += 1


def _commands(answer: str, seconds: float) -> dict[int, list[tuple[str, float]]]:
    """By stage. An answer that is not a record of commands is one shell script."""
    commands: dict[int, list[tuple[str, float]]] = defaultdict(list)
    try:
        rows = [json.loads(line) for line in answer.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        rows = [None]
    for row in rows:
        match row:
            case {"outside_agent": True}:
                raise HarnessError("An outside agent's work cannot be done again without its model")
            case {"stage": int(stage), "command": str(command), "seconds": float(most) | int(most)}:
                commands[stage].append((command, most))
            case _ if row != {}:
                return defaultdict(list, {0: [(answer, seconds)]})
    return commands


def _tried(context: Context) -> _Probed:
    """Raises BrokenTaskError."""
    solved, excused = _by_solution(context) if context.task.reference else (None, ())
    try:
        with _trial(context, None if solved else ()) as shell:
            idle = _graded(shell, lambda *_: None)
    except FileError:
        raise
    except HarnessError as error:
        if not solved:
            raise BrokenTaskError(f"With no agent, the task cannot be judged: {error}") from None
        idle = Grade(Verdict.NO_CODE, "Nothing was done", isolation="guarded")
    if idle.passed or (solved and (solved.score or 0) <= (idle.score or 0)):
        raise BrokenTaskError(f"With no agent, the task does as well as it can. {idle.message}")
    return _Probed(isolation="guarded", idle=idle, solved=solved, excused=excused)


def _by_solution(context: Context) -> tuple[Grade, tuple[str, ...]]:
    """It gets a second try, as tests may race a server's start."""
    for _ in range(2):
        try:
            with _trial(context, None) as shell:
                grade = _graded(shell, lambda shell, _: shell.solve())
        except HarnessError as error:
            fault = str(error)
            continue
        is_cut_off = shell.refused or shell.system.proxy.unreachable
        if grade.passed or (grade.score and not is_cut_off):
            return grade, tuple(shell.refused)
        fault = grade.message + advice(shell.refused) + quoted(grade.stderr + grade.stdout)
        if shell.refused:
            break
    raise BrokenTaskError(f"The task's own solution fails here: {fault}")


def _lack(script: Script) -> str:
    return f"It is unscored, as it needs {script.unsupported}"
