"""A run's sampling settings, from the user's options and the suite's `config`."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from proctor._core.errors import InputError
from proctor._core.model import Sampling
from proctor._core.options import effort_level, flag_name
from proctor._core.task import Suite, Task
from proctor._models.sampling import reasons
from proctor._solvers.agents.declaration import BASIC, declaration_of
from proctor._tasks.benchmarks.leaderboards import LEADERBOARDS, Leaderboard
from proctor._tasks.project_prompt import MOST_SHOWN_CHARACTERS, shown_files
from proctor._tasks.prompt import PLACEHOLDER
from proctor._tasks.template import read_template

# Low enough for a steady pass@1, yet the n samples of a task still differ.
DEFAULT_TEMPERATURE = 0.2
DEFAULT_STEPS = 250

# The fields that --param may not set, with what to do instead.
_NOT_PARAMS = {
    **{
        name: f"Use {flag_name(name)}"
        for name in ("model", "n", "temperature", "top_p", "max_tokens", "seed", "system")
    },
    "reasoning_effort": "Use --reasoning-effort",
    **dict.fromkeys(("messages", "prompt", "input"), "Use --template"),
    "stream": "Proctor streams wherever it can",
    "api_key": "It would be stored with the run. Use --api-key-env or --header-env",
}
_AGENT_LIMITS = ("max_steps", "max_sample_cost", "agent_timeout")
_NOT_FOR_AGENTS = {"attempts": None, "edit_format": None, "mode": "chat"}
_NOT_HEADERS = ("host", "connection", "content-length", "content-type", "transfer-encoding")


def sampling_of(
    options: Mapping[str, Any], suite: Suite, tasks: Iterable[Task], model: str
) -> Sampling:
    """A flag wins over the suite's `config`."""
    given = {f.name: options[f.name] for f in fields(Sampling) if options.get(f.name) is not None}
    if "template" in given:
        given["template"] = read_template(given["template"])
    if "reasoning_effort" in given:
        given["reasoning_effort"] = _effort(given["reasoning_effort"])
    chosen = dict(suite.sampling)
    rules = LEADERBOARDS.get(suite.info.leaderboard or "", Leaderboard())
    if given.get("agent") or options.get("agent_command") is not None:
        declaration = declaration_of(options)
        given["agent"] = declaration.label if declaration else BASIC
        # These are the suite's choices for a model that answers by itself.
        chosen = {k: v for k, v in chosen.items() if k not in _NOT_FOR_AGENTS}
        chosen["max_steps"], rules = DEFAULT_STEPS, Leaderboard()
        if declaration:
            chosen.setdefault("temperature", "default")
    elif limits := [name for name in _AGENT_LIMITS if name in given]:
        raise InputError(f"{flag_name(limits[0])} limits an agent. Add --agent basic.")
    if (chosen | given).get("mode") != "completion":
        chosen = {"attempts": rules.attempts, "template": rules.template} | chosen
    # Sorted, as their order must not make another run.
    given["param"] = dict(sorted({**chosen.get("param", {}), **_params(given)}.items()))
    given["header_env"] = dict(sorted(_headers(given).items()))
    if (chosen | given).get("attempts") == 1:
        given["attempts"] = None
    if rules.template and given.get("template") == PLACEHOLDER:
        given["template"] = None
    tasks = list(tasks)
    # One spelling for one prompt, so that the flag makes no other run where it has no effect.
    if (chosen | given).get("edit_format") == "whole" or not any(t.project for t in suite.tasks):
        given["edit_format"] = None
    sampling = Sampling(**chosen | given)
    if str(sampling.temperature).lower() == "default":
        sampling = replace(sampling, temperature=None)
    elif sampling.temperature is None and (
        sampling.mode == "completion" or not reasons(model, sampling)
    ):
        # The makers of reasoning models advise against a low one, under which they loop.
        is_ruled = rules.temperature is not None and (options.get("n") or 1) == 1
        usual = rules.temperature if is_ruled else DEFAULT_TEMPERATURE
        sampling = replace(sampling, temperature=usual)
    _check_agent(sampling, tasks) if sampling.agent else _check_shown(tasks)
    _check_together(sampling, tasks)
    return sampling


def _check_agent(sampling: Sampling, tasks: Iterable[Task]) -> None:
    for name, usual in _NOT_FOR_AGENTS.items():
        if getattr(sampling, name) != usual:
            raise InputError(f"{flag_name(name)} is for a model that answers without an agent.")
    if plain := [task.id for task in tasks if not (task.project or task.script)]:
        raise InputError(
            f"An agent works in a project, and {plain[0]!r} is not one. "
            "Leave out the agent, or choose the projects with --task or --tag."
        )


def _check_shown(tasks: Iterable[Task]) -> None:
    for task in tasks:
        if task.script or (task.project and task.project.instance):
            raise InputError(f"{task.id!r} is work for an agent. Add --agent basic.")
        shown = shown_files(task.project, task.files) if task.project else {}
        if (size := sum(map(len, shown.values()))) > MOST_SHOWN_CHARACTERS:
            raise InputError(
                f"The prompt of {task.id!r} would show {size:,} characters of files, and the limit "
                f"is {MOST_SHOWN_CHARACTERS:,}. Choose the files with `show` or `edit`."
            )


def _effort(typed: object) -> str:
    try:
        return effort_level(typed)
    except ValueError as error:
        raise InputError(f"--reasoning-effort {error}. Tokens go to --thinking-budget") from None


def _params(given: Mapping[str, Any]) -> dict[str, Any]:
    typed = given.get("param", {})
    params = {}
    for name, value in _pairs(typed, "--param takes NAME=JSON, such as top_k=20"):
        if name in _NOT_PARAMS:
            raise InputError(f"--param cannot set {name}. {_NOT_PARAMS[name]}")
        try:
            parsed = value if isinstance(typed, Mapping) else json.loads(value)
            # As it will be sent, and as it will be read back when the run is resumed.
            params[name] = json.loads(
                json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
            )
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                f"The value of --param {name!r} is not JSON. Write true, false and null in "
                """lower case, and text in double quotes: --param 'verbosity="low"'"""
            ) from None
    return params


def _headers(given: Mapping[str, Any]) -> dict[str, str]:
    # Nothing that was typed is repeated, as it may be the secret itself.
    usage = "--header-env takes a header's name and a variable's, such as X-Team=TEAM_TOKEN"
    headers = {}
    for name, variable in _pairs(given.get("header_env", {}), usage):
        if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and isinstance(variable, str)):
            raise InputError(usage)
        if name.lower() in _NOT_HEADERS:
            raise InputError(f"--header-env cannot set {name}, which describes the request itself")
        headers[name] = variable.strip()
    return headers


def _pairs(given: Mapping[str, Any] | Iterable[str], usage: str) -> list[tuple[str, Any]]:
    """From a mapping, or from `NAME=VALUE` texts."""
    if isinstance(given, Mapping):
        pairs: list[Any] = list(given.items())
    else:
        pairs = [str(text).split("=", 1) for text in ([given] if isinstance(given, str) else given)]
    if not all(len(pair) == 2 and re.fullmatch(r"\s*[!-~]+\s*", str(pair[0])) for pair in pairs):
        raise InputError(usage)
    return [(str(name).strip(), value) for name, value in pairs]


def _check_together(sampling: Sampling, tasks: Iterable[Task]) -> None:
    if sampling.reasoning_effort == "none" and sampling.thinking_budget is not None:
        raise InputError("--reasoning-effort none cannot go with --thinking-budget")
    if sampling.mode != "completion":
        return
    if sampling.attempts:
        raise InputError(
            "A second attempt continues a conversation, and completion mode has none. "
            "Use --mode chat, or --attempts 1"
        )
    if sampling.api == "responses":
        raise InputError("The Responses API has no completion mode. Use --mode chat")
    if sampling.reasoning_effort or sampling.thinking_budget is not None:
        raise InputError("--reasoning-effort and --thinking-budget need --mode chat")
    for task in tasks:
        if len(task.messages) > 1 and not task.starter:
            raise InputError(f"The prompt of {task.id!r} is a conversation. Use --mode chat")
