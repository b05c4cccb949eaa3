"""One trial: each stage is set up, worked on, and judged where it stands."""

import json
import math
import time
from collections.abc import Collection, Mapping
from dataclasses import replace

from proctor._core.errors import HarnessError
from proctor._core.grade import Grade, Verdict
from proctor._core.job import Ending, Execution, Job
from proctor._core.script import Script, Stage, score_of
from proctor._core.shell import Output, Work
from proctor._core.text import quoted
from proctor._trees.trees import read_tree
from proctor._verifiers.outcome import how_it_ended, with_output
from proctor._verifiers.project.runners.runner import output_of
from proctor._verifiers.script.rewards import Rewards, combined, parsed
from proctor._verifiers.script.system import System
from proctor._verifiers.shell import BASH, WorkspaceShell

_LOGS = "/logs/verifier"
_SET_UP_SECONDS = 600


class ScriptShell(WorkspaceShell):
    """Its answer is a line of JSON for each command, from which the work can be done again."""

    def __init__(self, system: System, script: Script, excused: Collection[str] | None) -> None:
        """`excused` are the hosts without which the verifier is known to work. None means all."""
        super().__init__(system.workspace)
        self.system, self._script, self._excused = system, script, excused
        self._rewards: list[Rewards] = []
        self._lines: list[str] = []
        # The hosts that anything was refused.
        self.refused: dict[str, None] = {}
        system.start()
        self._begin()

    @property
    def stage(self) -> Stage:
        return self._script.stages[len(self._rewards)]

    def run_with(self, command: str, seconds: float, env: Mapping[str, str]) -> Output:
        done = {"outside_agent": True} if env else {"command": command, "seconds": seconds}
        self._lines.append(json.dumps({"stage": len(self._rewards), **done}))
        return super().run_with(command, seconds, env)

    def solve(self) -> Execution:
        """With the task's own solution."""
        self.system.put("/solution", read_tree(self.stage.solution))
        phase = replace(self.stage.agent, env=self._script.solution_env)
        return self.workspace.exec(self.system.job(BASH, phase, "/solution/solve.sh"))

    def has_changed(self) -> bool:
        return False

    def hand_in(self) -> Work:
        stage, answer = self.stage, "".join(f"{line}\n" for line in self._lines) or "{}"
        rewards, done = self._verify(stage)
        self._rewards.append(rewards)
        is_short = any(rewards.get(name, -math.inf) < least for name, least in stage.least)
        if len(self._rewards) < len(self._script.stages) and not is_short:
            self._begin()
            return Work(answer, None, self.stage.instruction, self.stage.agent.seconds)
        rewards = combined(self._rewards, self._script)
        score, said = score_of(rewards), ", ".join(f"{k} {v:g}" for k, v in rewards.items())
        details: dict[str, object] = {"rewards": rewards}
        if stage.name:
            details["steps"] = {
                s.name: r for s, r in zip(self._script.stages, self._rewards, strict=False)
            }
        verdict = Verdict.PASSED if score >= 100 else Verdict.WRONG_ANSWER
        grade = Grade(
            verdict, f"The verifier gave {said}", score, details=details, isolation="guarded"
        )
        return Work(answer, replace(with_output(grade, done), evaluator="script"))

    def _job(self, script: str, argument: str) -> Job:
        return self.system.job(script, self.stage.agent, argument)

    def _begin(self) -> None:
        stage, system = self.stage, self.system
        system.put("/", dict.fromkeys(("tests", "solution") if self._rewards else ()))
        system.put(system.workdir, files := read_tree(stage.files))
        phase = replace(stage.agent, seconds=_SET_UP_SECONDS)
        if stage.name and "setup.sh" in files:
            done = self.workspace.exec(system.job(BASH, phase, "./setup.sh"))
            if not done.succeeded:
                raise HarnessError(f"The setup.sh of {stage.name} {how_it_ended(done)}")
        for check in stage.checks:
            for left in reversed(range(check.tries)):
                job = system.job(BASH, replace(phase, seconds=check.timeout), check.command)
                if self.workspace.exec(job).succeeded:
                    break
                if not left:
                    raise HarnessError(f"The health check failed: {check.command!r:.200}")
                time.sleep(check.interval)

    def _verify(self, stage: Stage) -> tuple[Rewards, Execution]:
        system, proxy = self.system, self.system.proxy
        # Whatever the agent has put in their place goes first, be it a link.
        system.put("/", {"tests": None, f"{_LOGS}/.keep": b""})
        system.put("/", {_LOGS: None})
        system.put("/tests", read_tree(stage.tests))
        system.as_root(f"mkdir -p {_LOGS} && chmod 777 {_LOGS}")
        self.refused |= proxy.refused
        proxy.refused, proxy.unreachable = {}, False
        done = self.workspace.exec(system.job(BASH, stage.verifier, "/tests/test.sh"))
        self.refused |= proxy.refused
        new = [] if self._excused is None else sorted(proxy.refused.keys() - {*self._excused})
        try:
            if done.ending not in (Ending.EXITED, Ending.SIGNALLED):
                raise HarnessError(f"The verifier passed its {done.ending.replace('_', ' ')}")
            rewards = parsed(*(system.get(f"{_LOGS}/reward.{kind}") for kind in ("json", "txt")))
        except HarnessError as error:
            raise HarnessError(f"{error}{advice(self.refused)}{quoted(output_of(done))}") from None
        if score_of(rewards) < 100 and self._excused is not None and (new or proxy.unreachable):
            cause = advice(new) or ". A host that was granted did not answer"
            raise HarnessError(f"The verifier may have failed for want of the network{cause}")
        return rewards, done


def advice(hosts: Collection[str]) -> str:
    flags = " ".join(f"--network {host}" for host in sorted(hosts))
    return f". It was refused {', '.join(sorted(hosts))}. Add: {flags}" if hosts else ""
