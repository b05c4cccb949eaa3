"""What a run will ask for and may cost, before anything is asked."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from proctor._core.model import Model, Sampling
from proctor._core.task import Task
from proctor._core.text import encode
from proctor._models.sampling import reasons
from proctor._results.text.summary import dollars
from proctor._tasks.prompt import prompt_sent

_BYTES_PER_TOKEN = 3.5
# Of a reply, in tokens: a short one, and a long one where no limit is given.
_SHORT, _LONG, _LONG_WITH_REASONING = 150, 4000, 32_000
# Of an agent: a short run, the most that one step's output adds, and a full context.
_FEW_STEPS, _OBSERVED, _CONTEXT = 5, 3000, 200_000
_LONG_STEP = 1000


@dataclass(frozen=True)
class Forecast:
    model: str
    agent: str | None
    tasks: tuple[str, ...]
    n_samples: int
    not_prepared: tuple[str, ...]
    # Of all the samples' first requests, estimated from their length.
    tokens_in: int
    # None where the model has no price.
    cost_low_usd: float | None
    cost_high_usd: float | None
    warnings: tuple[str, ...]


def forecast(
    options: Mapping[str, Any],
    name: str,
    tasks: Iterable[Task],
    model: Model,
    sampling: Sampling,
    not_prepared: Iterable[str],
) -> Forecast:
    tasks, n = list(tasks), options.get("n") or 1
    prompts = [_tokens(task, sampling) for task in tasks]
    low = high = None
    if (rates := _rates(model)) is not None:
        longest = _longest_reply(name, sampling)
        low = n * math.fsum(_least(each, sampling, rates) for each in prompts)
        high = n * math.fsum(_most(each, longest, sampling, rates) for each in prompts)
        if (limit := options.get("max_cost")) is not None:
            context = _CONTEXT if sampling.agent else max(prompts)
            high = min(high, limit + context * rates[0] + longest * rates[1])
            low = min(low, max(limit, min(prompts) * rates[0]), high)
    risk = overrun(options, tasks, model, sampling, name)
    ids = tuple(task.id for task in tasks)
    return Forecast(
        name,
        sampling.agent,
        ids,
        n * len(ids),
        tuple(not_prepared),
        n * sum(prompts),
        low,
        high,
        (risk,) if risk else (),
    )


def overrun(
    options: Mapping[str, Any], tasks: Iterable[Task], model: Model, sampling: Sampling, name: str
) -> str | None:
    """A request's cost is known only once it is paid."""
    if (limit := options.get("max_cost")) is None or (rates := _rates(model)) is None:
        return None
    prompt = max(_tokens(task, sampling) for task in tasks)
    if (most := prompt * rates[0] + _longest_reply(name, sampling) * rates[1]) <= limit:
        return None
    return (
        f"--max-cost {limit:g} is checked between requests, and a single one may cost about "
        f"{dollars(most)}. --max-tokens makes that less."
    )


def _tokens(task: Task, sampling: Sampling) -> int:
    prompt = prompt_sent(task, sampling)
    texts = [prompt] if isinstance(prompt, str) else [message.content for message in prompt]
    return math.ceil(sum(len(encode(text)) for text in texts) / _BYTES_PER_TOKEN)


def _rates(model: Model) -> tuple[float, float] | None:
    """For one token in, and one out."""
    sent, received = model.cost_of(1000, 0), model.cost_of(0, 1000)
    return None if sent is None or received is None else (sent / 1000, received / 1000)


def _longest_reply(name: str, sampling: Sampling) -> int:
    return sampling.max_tokens or (_LONG_WITH_REASONING if reasons(name, sampling) else _LONG)


def _least(prompt: int, sampling: Sampling, rates: tuple[float, float]) -> float:
    steps = min(_FEW_STEPS, sampling.max_steps or 1)
    reply = min(_SHORT, sampling.max_tokens or _SHORT)
    cost = steps * (prompt * rates[0] + reply * rates[1])
    return min(cost, sampling.max_sample_cost or math.inf)


def _most(prompt: int, longest: int, sampling: Sampling, rates: tuple[float, float]) -> float:
    """With nothing cached."""
    reply = min(longest, _LONG_STEP) if sampling.agent else longest
    cost, context = 0.0, prompt
    for _ in range(sampling.max_steps or sampling.attempts or 1):
        cost += context * rates[0] + reply * rates[1]
        context += reply + _OBSERVED
        if cost >= (sampling.max_sample_cost or math.inf) or context > max(_CONTEXT, 2 * prompt):
            break
    return cost
