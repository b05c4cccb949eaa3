"""Reward functions for reinforcement learning on test results, for TRL and verl.

A task is an id in `suite` or, with no suite, a dict or JSON text in any of Proctor's row formats.
`fields` maps a task's keys to a data set's columns.
The reward is 1 or 0, or with `partial=True` the share of the task's cases that passed.
`grader` is a `Grader`, or the options for one that the process then keeps.

A sample that could not be graded raises an error, unless `on_error` is "warn". With
`isolated_only`, so does one whose tests share the solution's process.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any

from proctor._api.rewards import GraderChoice, OnError, Rewards, TrlReward
from proctor._tasks.formats.fields import FieldsOption, parse_fields

__all__ = ["trl_reward", "verl_reward"]


def trl_reward(
    suite: str | os.PathLike[str] | None = None,
    *,
    column: str | None = None,
    fields: FieldsOption = None,
    partial: bool = False,
    isolated_only: bool = False,
    deadline: float | None = None,
    on_error: OnError = "raise",
    grader: GraderChoice = None,
) -> Callable[..., list[float | None]]:
    """A function for `GRPOTrainer(reward_funcs=...)`.

    The tasks are in the data set's `column`: by default `task_id` with a suite, or else `task`.
    With `fields` and neither of those, each row of the data set is a task.
    With `on_error="warn"`, a sample that could not be graded gets None.
    """
    pairs = parse_fields(fields)
    rewards = Rewards(suite, pairs, partial, isolated_only, deadline, on_error, grader)
    return TrlReward(rewards, column or ("task_id" if suite else None if pairs else "task"))


def verl_reward(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    suite: str | os.PathLike[str] | None = None,
    fields: FieldsOption = None,
    partial: bool = False,
    isolated_only: bool = False,
    deadline: float | None = None,
    on_error: OnError = "raise",
    grader: GraderChoice = None,
    **_: Any,
) -> dict[str, float]:
    """verl's custom reward function. The options are its `reward_kwargs`.

    `ground_truth` is the task, which may also be verl's own `inputs` and `outputs`.
    With `on_error="warn"`, a sample that could not be graded has `score` 0 and `unscored` 1.
    """
    pairs = parse_fields(fields)
    rewards = Rewards(suite, pairs, partial, isolated_only, deadline, on_error, grader)
    [reward] = rewards.of([ground_truth], [solution_str])
    return {"score": reward or 0.0, "acc": float(reward == 1), "unscored": float(reward is None)}
