"""Trajectories in the Agent Trajectory Interchange Format, one on each line."""

import json
from collections.abc import Iterator
from typing import Any

from proctor._core.message import Message, Part
from proctor._core.record import Record, Sample, Step
from proctor._models.sampling import arguments_of
from proctor._results.stats.metrics import total_of
from proctor._results.text.summary import verdict_of
from proctor._solvers.agents.basic import BASH
from proctor._solvers.agents.declaration import BASIC
from proctor._tasks.prompt import prompt_sent


def atif_lines(record: Record) -> Iterator[str]:
    for sample in record.whole_samples():
        yield f"{json.dumps(_trajectory(record, sample))}\n"


def _trajectory(record: Record, sample: Sample) -> dict[str, Any]:
    info = record.info
    name, _, digest = ((info.sampling and info.sampling.agent) or "proctor").partition("@")
    steps = [_known({"step_id": at, **s}) for at, s in enumerate(_steps(record, sample), 1)]
    totals = {
        "total_prompt_tokens": total_of(sample, "tokens_in"),
        "total_completion_tokens": total_of(sample, "tokens_out"),
        "total_cached_tokens": total_of(sample, "tokens_cache_read"),
        "total_cost_usd": total_of(sample, "cost_usd"),
        "total_steps": len(steps),
    }
    agent = {"name": name, "version": digest or info.proctor_version, "model_name": info.model.id}
    if name == BASIC:
        agent["tool_definitions"] = [{"type": "function", "function": vars(BASH)}]  # type: ignore[assignment]
    return {
        "schema_version": "ATIF-v1.8",
        "session_id": f"{info.id}/{sample.task_id}/{sample.index}",
        "agent": agent,
        "steps": steps,
        "final_metrics": _known(totals),
        "extra": {
            "task_id": sample.task_id,
            "index": sample.index,
            "verdict": verdict_of(sample),
            "score": sample.grade and sample.grade.score,
            "ended": sample.reply.ended,
            "diff": sample.grade and sample.grade.diff,
        },
    }


def _steps(record: Record, sample: Sample) -> Iterator[dict[str, Any]]:
    task, sampling = record.tasks[sample.task_id], record.info.sampling
    taken = sample.trajectory if sampling and sampling.agent else sample.attempts
    # An outside agent words its own first request.
    if not (taken and taken[0].told):
        sent = prompt_sent(task, sampling, record.prompts.get(task.id)) if sampling else task.prompt
        for message in [Message("user", sent)] if isinstance(sent, str) else sent:
            source = {"assistant": "agent", "user": "user"}.get(message.role, "system")
            yield {"source": source, "message": message.content}
    for step in taken:
        if step.told:
            yield {"source": "user", "message": step.told}
        yield _turn(step)


def _turn(step: Step) -> dict[str, Any]:
    reply = step.reply
    calls = [part for part in reply.parts if part.kind == "call"]
    ids = {call.id: call.id for call in calls}
    results = [_known({"source_call_id": ids.get(r.id), "content": r.text}) for r in step.results]
    metrics = {
        "prompt_tokens": reply.tokens_in,
        "completion_tokens": reply.tokens_out,
        "cached_tokens": reply.tokens_cache_read,
        "cost_usd": reply.cost_usd,
    }
    return {
        "source": "agent",
        "model_name": reply.served_model,
        "message": reply.text,
        "reasoning_content": reply.reasoning or None,
        "tool_calls": list(map(_call, calls)) or None,
        "observation": {"results": results} if results else None,
        "metrics": _known(metrics) or None,
    }


def _call(call: Part) -> dict[str, Any]:
    is_empty = call.text.strip() in ("", "{}")
    arguments = arguments_of(call) or ({} if is_empty else {"input": call.text})
    return {"tool_call_id": call.id, "function_name": call.name, "arguments": arguments}


def _known(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
