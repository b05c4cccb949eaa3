"""A task's folder, or a folder of them."""

import codecs
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.images import dockerfile_in
from proctor._core.project import Tree
from proctor._core.script import HealthCheck, Phase, Script, Stage, Variables
from proctor._core.task import Suite, Task
from proctor._core.text import decode
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.values import shown
from proctor._tasks.harbor import settings
from proctor._tasks.native.folders import read_folder
from proctor._tasks.native.images import read_image
from proctor._tasks.suite import suite_of
from proctor._trees.trees import is_text, read_tree, tree_of

SETTINGS = "task.toml"

_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)*\n*", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{([^}:]+)(:-(.*))?\}", re.DOTALL)
_VERIFIER_SECONDS = 600
_PLAIN_SERVICE = {"build", "image", "container_name", "command"}


def task_folders(path: Path) -> list[Path]:
    """Harbor's own cache keeps each task one or two levels further down."""
    found = (sorted(path.glob(f"{'[!.]*/' * depth}{SETTINGS}")) for depth in range(4))
    return [file.parent for file in next(filter(None, found), [])]


def read_harbor(path: Path) -> Suite:
    path, tasks = path.resolve(), dict[str, Task]()
    for folder in task_folders(path):
        try:
            task = _task(folder)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
        except ValueError as error:
            raise InputError(f"{folder}: {error}.") from None
        if tasks.setdefault(task.id, task) is not task:
            raise InputError(f"{folder}: the name {shown(task.id)} is already used.")
    return replace(suite_of(path.name, tasks.values()), sources=(str(path),))


def _task(folder: Path) -> Task:
    given = settings.read_settings(_own(folder, SETTINGS))
    machine, lacks = given.environment, list(_unsupported(folder, given))
    steps: list[settings.Step | None] = [*given.steps] or [None]
    stages = [_stage(folder, given, step, lacks) for step in steps]
    place = _own(folder, "environment")
    needs, files = None, None
    if machine.docker_image:
        needs = read_image(machine.docker_image, folder)
        files = None if dockerfile_in(place) else _tree(folder, "environment")
    elif dockerfile_in(place):
        needs = replace(read_image("./environment", folder), image=f"{folder.name}/environment")
    elif not lacks:
        raise ValueError("it needs environment/Dockerfile, or a docker_image in task.toml")
    first = [_check(machine.healthcheck)] if machine.healthcheck else []
    if files:
        files = tree_of(read_tree(files) | read_tree(stages[0].files))
    stages[0] = replace(
        stages[0], files=files or stages[0].files, checks=(*first, *stages[0].checks)
    )
    script = Script(
        tuple(stages),
        machine.workdir,
        _variables(machine.env, lacks),
        _variables(given.solution.env, []),
        machine.storage_mb or machine.storage,
        given.multi_step_reward_strategy == "final",
        ", and ".join(dict.fromkeys(lacks)),
    )
    solutions = [read_tree(stage.solution).get("solve.sh") for stage in stages]
    labels = [given.metadata.get(key) for key in ("category", "difficulty")]
    return Task(
        given.task.name if given.task else folder.name,
        stages[0].instruction,
        reference=decode(b"\n".join(filter(None, solutions))) if all(solutions) else None,
        memory=machine.memory_mb or machine.memory,
        tags=tuple(label for label in labels if label and isinstance(label, str)),
        environment=replace(needs, is_system=True) if needs and not lacks else None,
        script=script,
    )


def _stage(
    folder: Path, given: settings.Settings, step: settings.Step | None, lacks: list[str]
) -> Stage:
    own = f"steps/{step.name}/" if step else ""
    tests = {**read_tree(_tree(folder, "tests")), **read_tree(_tree(folder, f"{own}tests"))}
    if "test.sh" not in tests and not lacks:
        raise ValueError(f"it has no {own}tests/test.sh")
    text = read_text(_own(folder, f"{own}instruction.md")).replace("\r\n", "\n")
    agent = _phase(given.environment, given.agent, step.agent if step else None, lacks)
    verifier = _phase(given.environment, given.verifier, step.verifier if step else None, lacks)
    least = step and step.min_reward
    return Stage(
        _CANARY.sub("", text),
        tree_of(_with_unix_lines(tests)),
        agent,
        replace(verifier, seconds=verifier.seconds or _VERIFIER_SECONDS),
        step.name if step else "",
        _tree(folder, f"{own}solution"),
        _tree(folder, f"{own}workdir") if step else None,
        (_check(step.healthcheck),) if step and step.healthcheck else (),
        tuple(least.items()) if isinstance(least, dict) else (("reward", least),) if least else (),
    )


def _phase(
    machine: settings.Machine, shared: settings.Phase, own: settings.Phase | None, lacks: list[str]
) -> Phase:
    own = own or shared
    if any(each.environment or each.environment_mode == "separate" for each in (own, shared)):
        lacks.append("a separate container for its verifier")
    rule = next((n for n in (own, shared) if n.network_mode), machine)
    is_offline = rule is machine and machine.allow_internet is False
    mode = rule.network_mode or ("no-network" if is_offline else "public")
    hosts = {"no-network": (), "allowlist": tuple(map(str.lower, rule.allowed_hosts or ()))}
    env = _variables(shared.env | own.env, lacks)
    return Phase(
        own.timeout_sec or shared.timeout_sec, own.user or shared.user, env, hosts.get(mode)
    )


def _check(given: settings.HealthCheck) -> HealthCheck:
    interval = max(given.interval_sec, 0.1)
    tries = max(1, given.retries) + math.ceil(given.start_period_sec / interval)
    return HealthCheck(given.command, interval, given.timeout_sec, tries)


def _variables(env: Mapping[str, str], lacks: list[str]) -> Variables:
    """Harbor would fill in the user's own. Here only a default stands."""
    found = {name: _VARIABLE.fullmatch(value) for name, value in env.items()}
    lacks += [f"your variable {each[1]}" for each in found.values() if each and not each[2]]
    return tuple((name, each[3] or "" if each else env[name]) for name, each in found.items())


def _unsupported(folder: Path, given: settings.Settings) -> Iterator[str]:
    machine = given.environment
    for is_needed, what in (
        (machine.gpus or machine.tpu, "a GPU or a TPU"),
        (machine.os != "linux", f"the system {machine.os}"),
        (machine.mcp_servers, "MCP servers"),
    ):
        if is_needed:
            yield what
    if (compose := _own(folder, "environment/docker-compose.yaml")).is_file():
        from proctor._tasks.formats.yaml_file import yaml_rows

        services: Any = None
        with suppress(InputError, LookupError, TypeError):
            services = yaml_rows(compose, read_text(compose))[0].value["services"]
        if isinstance(services, Mapping) and services.keys() - {"main"}:
            yield "several containers"
        elif not services or not {*(services["main"] or ())} <= _PLAIN_SERVICE:
            yield "the settings of its docker-compose.yaml"


def _own(folder: Path, name: str) -> Path:
    """A task may come from anyone, and must not lead to the user's files."""
    if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
        raise ValueError(f"{name} is a link that leads out of the task's folder")
    return path


def _tree(folder: Path, name: str) -> Tree | None:
    files = read_folder(path) if (path := _own(folder, name)).is_dir() else {}
    return tree_of(_with_unix_lines(files)) if files else None


def _with_unix_lines(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A checkout on Windows gives its scripts line ends that no shell takes."""
    scripts = [path for path in files if path.endswith(".sh") and is_text(files[path])]
    unix = {p: files[p].removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n") for p in scripts}
    return {**files, **unix}
