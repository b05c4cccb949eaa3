"""`proctor.run`."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Literal, Unpack, overload

from proctor._api.prepare import naming, needed_installers
from proctor._core.errors import InputError, NotPreparedError
from proctor._core.model import Model, Price, Sampling
from proctor._core.options import FilePath, RunOptions, check_options
from proctor._core.task import Suite, Task
from proctor._models import open_model
from proctor._runs.agency import installed_agent, outside_agent
from proctor._runs.forecast import Forecast, forecast
from proctor._runs.meter import flag_needing_cost
from proctor._runs.result import Run
from proctor._runs.resume import RUNS, slug
from proctor._runs.sampling import sampling_of
from proctor._runs.session import open_session
from proctor._runs.solving import run_model
from proctor._tasks.load import as_suite
from proctor._tasks.selection import select


@overload
def run(
    suite: Suite | FilePath,
    model: str,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[RunOptions],
) -> Run: ...


@overload
def run(
    suite: Suite | FilePath,
    model: list[str] | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Unpack[RunOptions],
) -> list[Run]: ...


@overload
def run(
    suite: Suite | FilePath, model: str, *, dry_run: Literal[True], **options: Unpack[RunOptions]
) -> Forecast: ...


@overload
def run(
    suite: Suite | FilePath,
    model: list[str] | None = None,
    *,
    dry_run: Literal[True],
    **options: Unpack[RunOptions],
) -> list[Forecast]: ...


def run(
    suite: Suite | FilePath,
    model: str | list[str] | None = None,
    *,
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> Run | list[Run] | Forecast | list[Forecast]:
    """Asks a model, grades its replies and stores both. Called again, it resumes.

    One model's name gives one run, of every task. A list, or no model, gives a list of runs, in
    which a test's own `model` key counts too. `dry_run` gives a forecast in place of each.
    """
    check_options(options, RunOptions)
    named = naming(suite, options)
    suite, out = as_suite(suite, options), options.get("out")
    tasks = select(suite, options)
    flagged = [model] if isinstance(model, str) else list(dict.fromkeys(model or ()))
    shares = {model: tasks} if isinstance(model, str) else _share_out(tasks, flagged)
    samplings = {name: sampling_of(options, suite, tasks.values(), name) for name in shares}
    if dry_run:
        forecasts = [_forecast(name, options, shares[name], samplings[name]) for name in shares]
        return forecasts[0] if isinstance(model, str) else forecasts
    with named, ExitStack() as stack:
        models, agent = {}, installed_agent(options, tasks.values())
        agents = {n: agent and outside_agent(*agent, n, options.get("base_url")) for n in shares}
        for name, sampling in samplings.items():
            # A suite must not be able to send the user's secrets to a provider of its own choice.
            trusted = name in flagged or bool(options.get("base_url"))
            own = sampling if trusted else replace(sampling, header_env={})
            opened = stack.enter_context(closing(_open(name, options, own, trusted=trusted)))
            if (flag := flag_needing_cost(options)) and not opened.priced:
                raise InputError(
                    f"{flag} cannot be kept, because {name} has no listed price. "
                    "Give --price IN,OUT, in US dollars per million tokens"
                )
            models[name] = opened, own
        hidden = [*suite.sources, out or RUNS]
        session = stack.enter_context(open_session(options, [*tasks.values()], hidden))
        folders = _folders(out, list(shares))
        runs = [
            run_model(
                session, options, suite, shares[name], *models[name], folders[name], agents[name]
            )
            for name in shares
        ]
    return runs[0] if isinstance(model, str) else runs


def _forecast(
    name: str, options: RunOptions, tasks: Mapping[int, Task], sampling: Sampling
) -> Forecast:
    missing = []
    if not (options.get("grader") or options.get("ray")):
        for installer in needed_installers(tasks.values(), options):
            try:
                installer.find()
            except NotPreparedError as error:
                missing.append(str(error))
    price = Price(*given) if (given := options.get("price")) else None
    # Its prices need no key.
    opened = open_model(name, base_url=options.get("base_url"), api_key="none", price=price)
    with closing(opened):
        return forecast(options, name, tasks.values(), opened, sampling, missing)


def _share_out(tasks: Mapping[int, Task], flagged: list[str]) -> dict[str, dict[int, Task]]:
    shares: dict[str, dict[int, Task]] = {name: {} for name in flagged}
    for position, task in tasks.items():
        if not task.model and not flagged:
            raise InputError(f"No model is named for the task {task.id!r}. Give --model.")
        for name in [task.model] if task.model else flagged:
            shares.setdefault(name, {})[position] = task
    return {name: share for name, share in shares.items() if share}


def _open(name: str, options: RunOptions, sampling: Sampling, *, trusted: bool) -> Model:
    price = options.get("price")
    return open_model(
        name,
        base_url=options.get("base_url"),
        api_key_env=options.get("api_key_env") if trusted else None,
        header_env=sampling.header_env,
        price=Price(*price) if price else None,
    )


def _folders(out: FilePath | None, names: list[str]) -> dict[str, Path | None]:
    if out is None or len(names) == 1:
        return dict.fromkeys(names, Path(out) if out else None)
    folders: dict[str, Path | None] = {}
    for number, name in enumerate(names, 1):
        folder = Path(out, slug(name))
        folders[name] = Path(f"{folder}-{number}") if folder in folders.values() else folder
    return folders
