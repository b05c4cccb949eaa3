"""A model that runs on this machine, with no server."""

import contextlib
import json
import pickle
import subprocess
import sys
import threading
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from proctor._core.errors import ModelAccessError, missing_extra
from proctor._core.model import ModelInfo, Price, Reply, Request
from proctor._models.cost import cost_at
from proctor._models.sampling import cut_at_stop, sendable

# Top-level files only: repositories keep copies in other formats in folders.
_FILES = ["*.json", "*.safetensors", "*.jinja", "tokenizer.model"]


class EmbeddedModel:
    """The engine has a process of its own, because it logs to stdout and cannot be interrupted.

    It gets one request at a time, so that waiting for the CPU does not count as latency.
    """

    def __init__(self, id: str, source: str, price: Price | None) -> None:
        if not (find_spec("mistralrs") and find_spec("huggingface_hub")):
            raise missing_extra("local", "A local/ model")
        self._id = id
        self._source = source
        self._price = price
        self._turn = threading.Lock()
        self._starting = threading.Lock()
        self._engine: subprocess.Popen[bytes] | None = None
        self._closed = False

    @cached_property
    def info(self) -> ModelInfo:
        """Downloads the model, as only that tells its revision."""
        from_hub = self._folder.parent.name == "snapshots"
        return ModelInfo(
            self._id,
            "mistralrs",
            revision=self._folder.name if from_hub else None,
            engine_version=version("mistralrs"),
            quantization=_quantization(self._folder),
            local=True,
        )

    @property
    def priced(self) -> bool:
        return self._price is not None

    def cost_of(self, tokens_in: int, tokens_out: int) -> float | None:
        return cost_at(self._price, tokens_in, tokens_out) if self._price else None

    def generate(self, request: Request) -> Reply:
        if request.sampling.thinking_budget is not None or request.sampling.api == "responses":
            raise ModelAccessError("A local/ model takes no --thinking-budget or --api responses")
        if request.tools:
            raise ModelAccessError("A local/ model calls no tools. Serve it with Ollama or vLLM")
        with self._turn:
            answer = self._ask(sendable(request))
        if isinstance(answer, ModelAccessError):
            raise ModelAccessError(f"Cannot use {self._id}. {answer}")
        cost = cost_at(self._price, answer.tokens_in, answer.tokens_out) if self._price else None
        return replace(cut_at_stop(answer, request.stop), cost_usd=cost)

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if self._engine:
                self._engine.kill()
        with self._turn:
            if self._engine:
                with contextlib.suppress(BrokenPipeError), self._engine:
                    self._engine = None

    @cached_property
    def _folder(self) -> Path:
        folder = Path(self._source).expanduser()
        if not folder.is_dir():
            folder = _download(self._source)
        if not ((folder / "config.json").is_file() and any(folder.glob("*.safetensors"))):
            raise ModelAccessError(f"{self._source} lacks config.json or safetensors weights")
        return folder.absolute()

    def _ask(self, request: Request) -> Reply | ModelAccessError:
        if engine := self._running_engine():
            assert engine.stdin
            assert engine.stdout
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump(request, engine.stdin)
                engine.stdin.flush()
                answer: Reply | ModelAccessError = pickle.load(engine.stdout)
                return answer
        if self._closed or not engine:
            return Reply("", error="The run was stopped")
        return ModelAccessError(
            f"The engine ended with status {engine.wait()}. The model may not fit in memory"
        )

    def _running_engine(self) -> subprocess.Popen[bytes] | None:
        with self._starting:
            if not (self._engine or self._closed):
                self._engine = subprocess.Popen(
                    [sys.executable, "-P", "-m", "proctor._models.engine", self._folder],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    # Ctrl-C is for Proctor to act on.
                    start_new_session=True,
                )
            return self._engine


def _download(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=_FILES, ignore_patterns="*/*"))
    except Exception as error:
        raise ModelAccessError(
            f"{repository} is not a folder, and cannot be downloaded from Hugging Face: "
            + " ".join(str(error).split())
        ) from None


def _quantization(folder: Path) -> str | None:
    with contextlib.suppress(ValueError):
        match json.loads((folder / "config.json").read_bytes()):
            case {"quantization_config": {"quant_method": str(method)}}:
                return method
    return None
