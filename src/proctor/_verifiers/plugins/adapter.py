"""A `BaseEvaluator` as an evaluator, confined unless it declares that it needs the host."""

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from proctor._answers.reply import code_blocks, final_answer
from proctor._core.errors import HarnessError, SetupError
from proctor._core.grade import Candidate, Grade, Verdict
from proctor._core.job import REPORT_FD, Ending, Execution, Job, Limits, Sandbox
from proctor._core.proof import secret
from proctor._core.task import Task
from proctor._core.text import clip, decode
from proctor._harness import plugin as plugin_module
from proctor._harness.plugin import BaseEvaluator, call
from proctor._roots.toolchains.toolchain import Toolchain, locate
from proctor._tasks.checks import OutputCheck
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.outcome import crashed, how_it_ended, with_output
from proctor._verifiers.plugins.result import read_result
from proctor._verifiers.verifier import Context, Probe, Verifier

_PROSE_EXTENSIONS = (".txt", ".text", ".md")
# A plugin need not be safe from threads, and standard output is shared.
_ON_HOST = threading.Lock()


@dataclass(frozen=True)
class Origin:
    """Where a plugin's class comes from, so that the sandbox can load it again."""

    label: str
    module: str
    attribute: str
    # The plugin file, or else the file and folders of the top-level package.
    file: str | None
    folders: tuple[str, ...] = ()
    # A plugin file's text.
    source: str | None = None

    @property
    def readable(self) -> tuple[str, ...]:
        return () if self.source is not None else self.folders or (str(self.file),)


class Adapter(Evaluator, Verifier[OutputCheck]):
    is_a_check = True

    def __init__(
        self,
        plugin: BaseEvaluator,
        origin: Origin,
        built_in: Callable[[str], Evaluator | None],
        praison_path: tuple[str, ...],
    ) -> None:
        self._plugin = plugin
        self._built_in = built_in
        self._praison_path = praison_path
        self._origin = origin
        self.names = (plugin.get_language().strip().lower(),)
        extension = getattr(plugin, "get_file_extension", plugin.get_language)()
        self.extension = "." + extension.lower().lstrip(".")
        # A plugin made for PraisonAI Bench may derive from that package's class.
        self.needs_host = getattr(plugin, "needs_host", False) is True

    def supports(self, task: Task) -> bool:
        return super().supports(task) and not task.checker

    def probe(self, check: OutputCheck, context: Context) -> Probe:
        """What `expected` means, and where the code runs, is for the plugin to say."""
        return Probe(isolation=None)

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        if sandbox.root.image:
            raise SetupError(f"The plugin {self._origin.label} cannot grade a task with an image.")
        if not self.needs_host:
            sandbox.require_python()
        try:
            return self._toolchain.version
        except SetupError as error:
            raise SetupError(f"Cannot grade {self.names[0]}: {error}.") from error

    def extract(self, task: Task, reply: str) -> Candidate | None:
        if built_in := self._built_in(self.names[0]):
            return built_in.extract(task, reply)
        answer = final_answer(reply)
        blocks = [] if self.extension in _PROSE_EXTENSIONS else code_blocks(answer)
        own = [block for block in blocks if block.label in (self.names[0], self.extension[1:])]
        if codes := [block.code for block in own or blocks]:
            # With no parser for the language, size is what tells a correction from a usage line.
            half = max(map(len, codes)) / 2
            return Candidate([code for code in codes if len(code) >= half][-1], "last large block")
        return Candidate(answer, "whole answer") if answer else None

    def verify(
        self, check: OutputCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        task, sandbox, limits = context
        arguments = {
            "code": answer.code,
            "test_name": task.id,
            "prompt": task.prompt,
            "expected": task.expected,
        }
        if self.needs_host:
            with _ON_HOST, redirect_stdout(sys.stderr):
                outcome = call(self._plugin, arguments)
            return self._graded(task, outcome)
        token = secret()
        execution = sandbox.run(self._job(arguments, token, sandbox.python, limits))
        return with_output(self._ended(task, execution, token, limits), execution)

    @cached_property
    def _toolchain(self) -> Toolchain:
        programs = getattr(self._plugin, "programs", ())
        return Toolchain(self._origin.label, {name: locate(name) for name in programs})

    def _job(self, arguments: Mapping[str, Any], secret: str, python: str, limits: Limits) -> Job:
        request = {
            "origin": asdict(self._origin),
            "praison": self._praison_path,
            "arguments": arguments,
            "secret": secret,
            "descriptor": REPORT_FD,
        }
        env = self._toolchain.environment
        return Job(
            modules=(plugin_module.__file__,),
            payload=json.dumps(request).encode(),
            env={**env, "PATH": f"{Path(python).parent}{os.pathsep}{env['PATH']}"},
            limits=limits,
            readable=(*self._origin.readable, *self._praison_path, *self._toolchain.readable),
        )

    def _ended(self, task: Task, execution: Execution, secret: str, limits: Limits) -> Grade:
        if execution.ending is not Ending.EXITED and (grade := crashed(execution, limits)):
            return grade
        report = decode(execution.report)
        if not report:
            raise self._failure(f"{how_it_ended(execution)} and gave no result")
        if not report.startswith(secret):
            return Grade(Verdict.RUNTIME_ERROR, "The program tampered with the plugin's result")
        return self._graded(task, report.removeprefix(secret))

    def _graded(self, task: Task, report: str) -> Grade:
        outcome = json.loads(report, parse_constant=str)
        if "error" in outcome:
            raise self._failure(outcome["error"])
        if "timeout" in outcome:
            return Grade(Verdict.TIMEOUT, f"The program ran past {outcome['timeout']:g} s")
        if "memory" in outcome:
            return Grade(Verdict.MEMORY_LIMIT, "The program ran out of memory")
        try:
            return read_result(task, outcome["result"])
        except ValueError as error:
            raise self._failure(f"returned a bad result: {error}") from error

    def _failure(self, what: str) -> HarnessError:
        return HarnessError(clip(f"The plugin {self._origin.attribute} for {self.names[0]} {what}"))
