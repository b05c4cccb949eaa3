"""Someone else's agent: a command in the workspace, which reaches its model by the gateway."""

import shlex
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from proctor._core.errors import HarnessError
from proctor._core.job import Ending
from proctor._core.model import ApiName
from proctor._core.root import Root
from proctor._core.shell import Output, Shell
from proctor._core.text import clip, encode
from proctor._models.failures import is_full_context
from proctor._solvers.agents.declaration import Declaration
from proctor._solvers.agents.gateway import PORT, Gateway
from proctor._solvers.agents.steps import Ended, RefusedError, Steps
from proctor._verifiers.shell import WorkspaceShell

_STAND_IN_KEY = "sk-proctor-stand-in"
_WATCH_SECONDS = 0.05
# The agent's own clock stops for an API's faults, so the sandbox's is only a last resort.
_SPARE_SECONDS = 86_400


@dataclass(frozen=True)
class Outside:
    declaration: Declaration
    tools: Root
    # As its server knows it, and what that server speaks.
    model_name: str
    protocols: Sequence[ApiName]

    def __call__(self, prompt: str, model: Steps, shell: Shell, told: str) -> Ended:
        assert isinstance(shell, WorkspaceShell)
        own = {f"files/{path}": content for path, content in self.declaration.files.items()}
        folder = shell.put_aside({**own, "prompt.md": encode(told or prompt)})
        path = "".join(f":{each}" for each in self.tools.path)
        # Last on the PATH, so that `python` and `node` stay the project's.
        command = f"PATH=$PATH{shlex.quote(path)}\n{self.declaration.command}"
        listening, before = shell.workspace.listen(PORT), model.count
        with (
            closing(Gateway(listening, model, self.model_name, self.protocols)) as gateway,
            _watched(shell, model, gateway),
        ):
            output = shell.run_with(command, model.seconds_left + _SPARE_SECONDS, self._env(folder))
        if gateway.failure:
            raise gateway.failure
        if gateway.refusals:
            if model.count and is_full_context(gateway.refusals[-1]):
                return Ended.CONTEXT_FULL
            raise RefusedError(gateway.refusals[-1])
        if output.ending is Ending.EXITED and not output.status:
            return Ended.FINISHED
        if model.count == before == 0 and not shell.has_changed():
            how = "ran out of time" if model.seconds_left <= 0 else _how(output)
            raise HarnessError(
                f"The agent did not start: it {how} before it asked the model anything. "
                + clip(output.text.strip(), 1000)
            )
        return Ended.TIME_LIMIT if model.seconds_left <= 0 else Ended.CRASHED

    def _env(self, folder: str) -> dict[str, str]:
        url = f"http://127.0.0.1:{PORT}"
        api = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": _STAND_IN_KEY}
        if "messages" in self.protocols:
            api = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _STAND_IN_KEY}
        return {
            **self.declaration.env,
            **api,
            "PROCTOR_PROMPT": f"{folder}/prompt.md",
            "PROCTOR_MODEL": self.model_name,
            "PROCTOR_FILES": f"{folder}/files",
            "PROCTOR_AGENT_PYTHON": f"{self.tools.venv}/bin/python" if self.tools.venv else "",
            "PROCTOR_PACKAGES": dict(self.tools.env).get("NODE_PATH", ""),
        }


def _how(output: Output) -> str:
    if output.ending is Ending.EXITED:
        return f"exited with status {output.status}"
    return f"was ended ({output.ending.replace('_', ' ')})"


@contextmanager
def _watched(shell: WorkspaceShell, model: Steps, gateway: Gateway) -> Iterator[None]:
    """Ends the agent at a limit, which it may not heed."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if gateway.failure or model.seconds_left <= 0:
                shell.workspace.stop()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
