"""`task.toml`, with its old spellings."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from proctor._core.errors import InputError
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.schema import Lowered, Text

_UNITS = {"G": 1024, "M": 1, "K": 1 / 1024}


def _megabytes(size: Any) -> Any:
    if not isinstance(size, str):
        # Harbor passes over a number here.
        return None
    if not (found := re.fullmatch(r"([\d.]+) ?([GMK])(?:I?B)?", size.strip().upper())):
        raise ValueError("should be a size such as 2G or 512M")
    return int(float(found[1]) * _UNITS[found[2]])


_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Size = Annotated[int | None, BeforeValidator(_megabytes)]


class HealthCheck(BaseModel):
    command: str
    interval_sec: _Seconds = 5
    timeout_sec: _Seconds = 30
    start_period_sec: _Seconds = 0
    retries: int = 3


class Network(BaseModel):
    network_mode: Annotated[Literal["public", "no-network", "allowlist"], Lowered] | None = None
    allowed_hosts: list[str] | None = None


class Phase(Network):
    timeout_sec: _Seconds | None = None
    user: Text | None = None
    env: dict[str, Text] = {}
    environment_mode: str | None = None
    environment: Any = None


class Machine(Network):
    docker_image: str | None = None
    os: Annotated[str, Lowered] = "linux"
    memory_mb: int | None = None
    memory: _Size = None
    storage_mb: int | None = None
    storage: _Size = None
    gpus: int | None = None
    tpu: Any = None
    mcp_servers: list[Any] = []
    env: dict[str, Text] = {}
    healthcheck: HealthCheck | None = None
    workdir: str | None = None
    allow_internet: bool | None = None


class Step(BaseModel):
    name: Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
    agent: Phase = Phase()
    verifier: Phase = Phase()
    min_reward: float | dict[str, float] | None = None
    healthcheck: HealthCheck | None = None


class _Package(BaseModel):
    name: str


class Settings(BaseModel):
    task: _Package | None = None
    metadata: dict[str, Any] = {}
    environment: Machine = Machine()
    agent: Phase = Phase()
    verifier: Phase = Phase()
    solution: Phase = Phase()
    multi_step_reward_strategy: Annotated[Literal["mean", "final"], Lowered] = "mean"
    steps: list[Step] = []


def read_settings(path: Path) -> Settings:
    text = read_text(path)
    try:
        return Settings.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        keys = [str(each) for each in first["loc"]]
        found = (re.search(rf"(?m)^\s*{re.escape(key)}\s*=", text) for key in reversed(keys))
        start = next((each.end() for each in found if each), None)
        line = "" if start is None else f", line {text.count(chr(10), 0, start) + 1}"
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(f"{path}{line}: {'.'.join(keys)} {problem.lower()}.") from None
