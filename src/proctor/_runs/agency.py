"""A run's agent: choosing it, refusing what it cannot do, and setting it to work on a sample."""

import os
import shlex
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from proctor._core.errors import (
    PREPARE_COMMAND,
    HarnessError,
    InputError,
    ModelAccessError,
    NotPreparedError,
    SetupError,
)
from proctor._core.grade import Grade, Submission, Verdict, settings_of
from proctor._core.model import ApiName, Reply, Sampling
from proctor._core.record import Sample, Summary
from proctor._core.root import Root
from proctor._core.shell import Shell, Work
from proctor._core.stopping import current_stop
from proctor._core.task import Task
from proctor._graders import install_options
from proctor._models.providers import split_name
from proctor._runs.episode import Means
from proctor._runs.session import Session
from proctor._runs.trajectory import UNFINISHED, Trajectory
from proctor._sandbox.interpreter import find_interpreter
from proctor._solvers.agents.basic import basic
from proctor._solvers.agents.declaration import Declaration, declaration_of
from proctor._solvers.agents.installation import agent_installers, tools_of
from proctor._solvers.agents.outside import Outside
from proctor._solvers.agents.steps import Agent, Ended, LimitError, RefusedError
from proctor._solvers.solver import PausedError
from proctor._tasks.prompt import prompt_sent
from proctor._verifiers.task import unscored

DEFAULT_SECONDS = 3600
_COMMAND_SECONDS = 60
# Installing and compiling are part of such a task.
_SYSTEM_COMMAND_SECONDS = 600


def installed_agent(
    options: Mapping[str, Any], tasks: Iterable[Task]
) -> tuple[Declaration, Root] | None:
    """Of an outside agent."""
    if (declaration := declaration_of(options)) is None:
        return None
    if options.get("grader") or options.get("ray"):
        raise InputError(
            "An outside agent runs only on this machine, where its gateway is. "
            "Use --agent basic, or leave out --grader and --ray."
        )
    python = find_interpreter(settings_of(options).python).executable
    installers = agent_installers(declaration, tasks, python)
    if install := install_options(options):
        for installer in installers:
            installer.build(install)
    try:
        return declaration, tools_of(installers)
    except NotPreparedError as error:
        command = f"{PREPARE_COMMAND} --agent {shlex.quote(os.fspath(options['agent']))}"
        raise NotPreparedError(f"{declaration.name} cannot run: {error}. Run: {command}") from None


def outside_agent(
    declaration: Declaration, tools: Root, model: str, base_url: str | None
) -> Outside:
    provider, name = split_name(model, has_base_url=bool(base_url))
    if provider.protocol == "embedded":
        raise InputError("A local/ model cannot call tools. Serve it with llama.cpp or Ollama.")
    spoken: tuple[ApiName, ...] = ("chat", "responses")
    spoken = ("messages",) if provider.protocol == "anthropic" else spoken
    if declaration.protocols and not {*spoken} & {*declaration.protocols}:
        raise InputError(
            f"{declaration.name} speaks {' and '.join(declaration.protocols)}, and {model} speaks "
            f"{' and '.join(spoken)}. The gateway does not translate."
        )
    return Outside(declaration, tools, name, spoken)


class Agency:
    """Safe from several threads. At most `concurrency` workspaces are open."""

    def __init__(self, session: Session, outside: Outside | None, concurrency: int) -> None:
        self._place, self._outside = session.grading, outside
        self._timeout = session.options.get("timeout")
        self._room, self._called = threading.Semaphore(concurrency), threading.Event()
        backend = session.environment.confinement.backend
        if backend == "none" or (outside and backend != "bubblewrap"):
            who = "An outside agent needs the bubblewrap" if outside else "An agent needs a"
            raise SetupError(
                f"{who} sandbox, and this run has {backend}. Run: apt install bubblewrap. "
                "Or use --agent basic with --grader URL."
            )

    def admit(self, means: Means, stored: Summary | None) -> None:
        """Waits for room. Raises PausedError."""
        if stored and stored.reply.error is None:
            return
        while not self._room.acquire(timeout=0.5):
            means.model.check()
        try:
            means.model.check()
        except PausedError:
            self._room.release()
            raise

    def solve(self, means: Means, task: Task, draw: int, stored: Sample | None) -> Grade | None:
        sample, grade = stored or Sample(task.id, draw, "patch", Reply("", error=UNFINISHED)), None
        if sample.reply.error is not None:
            try:
                sample, grade = self._work(means, task, sample)
            except PausedError:
                return None
            finally:
                self._room.release()
        grade = grade or means.grading.submit(sample.submission(task, 0)).result()
        means.store.save_grade(sample, grade)
        means.store.commit()
        return grade

    def _work(self, means: Means, task: Task, sample: Sample) -> tuple[Sample, Grade | None]:
        given, own = (
            means.sampling.agent_timeout,
            task.script and task.script.stages[0].agent.seconds,
        )
        seconds = given or own or DEFAULT_SECONDS
        if self._outside:
            sample = replace(sample, trajectory=())
            means.store.forget_trajectory(sample)
        steps = Trajectory(means, task, sample, seconds, self._called)
        # No model is paid for a task that cannot be judged.
        idle = means.grading.submit(Submission(task, "", "patch")).result()
        if idle.verdict.is_error:
            return steps.save(error=idle.message), idle
        try:
            with self._place.shell(task, self._outside.tools if self._outside else None) as shell:
                steps.start()
                work, ended = _stages(self._agent(task, means.sampling), steps, shell, given)
        except RefusedError as error:
            return steps.save(error=str(error)), Grade(Verdict.MODEL_ERROR, str(error))
        except HarnessError as error:
            current_stop().check()
            return steps.save(error=str(error)), unscored(error)
        except ModelAccessError:
            if steps.count and not steps.any_called:
                # They would be replayed once the server is mended.
                steps.forget()
                steps.save(error=UNFINISHED)
            raise
        return steps.save(work.answer, ended=ended.value, grade=work.grade), work.grade

    def _agent(self, task: Task, sampling: Sampling) -> Agent:
        if self._outside:
            messages = prompt_sent(task, sampling)
            assert not isinstance(messages, str)
            return partial(self._outside, "\n\n".join(each.content for each in messages))
        usual = _SYSTEM_COMMAND_SECONDS if task.script else max(_COMMAND_SECONDS, task.timeout or 0)
        return partial(basic, 2 * self._timeout if self._timeout else usual)


def _stages(
    agent: Agent, steps: Trajectory, shell: Shell, seconds: float | None
) -> tuple[Work, Ended]:
    told = ""
    while True:
        try:
            ended = agent(steps, shell, told)
        except LimitError as limit:
            ended = limit.ended
        work = shell.hand_in()
        if work.next_prompt is None:
            return work, ended
        told = work.next_prompt
        steps.allow(seconds or work.next_seconds or DEFAULT_SECONDS)
