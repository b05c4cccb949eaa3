"""What a run really asked of its model, and how its replies were graded."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from proctor._core.record import Record
from proctor._core.secrets import public_fields
from proctor._core.task import Task
from proctor._results.text.printable import one_line
from proctor._results.text.redact import public_name, public_text
from proctor._tasks.checks import usual_limits

# A server may refuse these, and is then asked again without them.
_REFUSABLE = ("temperature", "top_p", "max_tokens", "seed")
_LABELS = {
    "max_tokens": "token limit",
    "system": "system prompt",
    "reasoning_effort": "reasoning effort",
    "thinking_budget": "thinking budget",
    "param": "further fields",
    "header_env": "headers",
    "api": "API",
    "edit_format": "edit format",
    "max_steps": "step limit",
    "max_sample_cost": "cost limit",
    "agent_timeout": "agent's time limit",
}
_UNITS = {
    **dict.fromkeys(("time limit", "agent's time limit"), "s"),
    **dict.fromkeys(("token limit", "thinking budget"), "tokens"),
    "memory limit": "MB",
    "cost limit": "USD",
}
_PROSE = ("system prompt", "template")
DEFAULT = "default"
# Among the compared settings, the labels of those that were sent end with this.
SENT = " setting"
MODEL = f"model{SENT}"


def sent_settings(record: Record) -> dict[str, str]:
    """By label, as the server accepted them. A samples file has none."""
    if record.info.sampling is None:
        return {}
    accepted = _accepted_by_reply(record)
    return {
        _LABELS.get(name, name): _as_sent(name, asked, accepted)
        for name, asked in asdict(record.info.sampling).items()
        # It stands beside every score.
        if name != "attempts"
    }


def refused_settings(record: Record) -> list[str]:
    """Those that were asked for, and that no reply was made with."""
    sampling, accepted = record.info.sampling, _accepted_by_reply(record)
    return [
        f"{_LABELS.get(name, name)} {asked}"
        for name in _REFUSABLE
        if (asked := getattr(sampling, name, None)) is not None
        and _as_sent(name, asked, accepted) == DEFAULT
    ]


def sent_in_brief(record: Record) -> str:
    return ", ".join(
        f'{label} "{one_line(value, 60)}"' if label in _PROSE else f"{label} {one_line(value, 60)}"
        for label, value in sent_settings(record).items()
        if value != DEFAULT and (label, value) != ("mode", "chat")
    )


def compared_settings(record: Record) -> dict[str, str]:
    """What bears on a score, as far as it is known."""
    info, grading = record.info, record.info.grading
    sent = {label: value for label, value in sent_settings(record).items() if label != "seed"}
    return {
        "suite": f"{public_name(info.suite.id)} ({info.suite.hash[:8]})",
        **({MODEL: public_name(info.model.id)} if info.sampling else {}),
        **{label + SENT: value for label, value in sent.items()},
        "time limit": _text(grading.timeout),
        "memory limit": _text(grading.memory),
        "judge": public_name(grading.judge) if grading.judge else "none",
        "set of plugins": " ".join(map(public_name, grading.plugins)) or "none",
        "network": public_text(" ".join(grading.network)) or "none",
        "sandbox": info.environment.confinement.backend,
        **{f"{name} toolchain": public_text(v) for name, v in info.environment.toolchains.items()},
    }


def circumstances(record: Record) -> Iterator[tuple[str, str]]:
    """Labelled lines on where the replies came from, and on what confined them."""
    info, tasks = record.info, record.tasks.values()
    source = public_name(info.model.id)
    if info.kind == "grade":
        yield "Replies", f"read from the samples file {source}, so Proctor sent nothing"
    else:
        yield "Replies", f"asked of {source}"
    sent = sent_settings(record)
    if sent:
        yield "Token limit", sent["token limit"].replace(DEFAULT, "the server's own")
    if record.attempts_allowed > 1:
        yield "Attempts", f"up to {record.attempts_allowed}, each after a failure"
    for label in (*_PROSE, "further fields"):
        if sent.get(label, DEFAULT) != DEFAULT:
            yield label.capitalize(), one_line(sent[label], 2000)
    seconds = [
        info.grading.timeout or task.timeout or usual_limits(task).cpu_seconds for task in tasks
    ]
    yield "Time limit", _span(seconds, "s of CPU time")
    yield from (("Time limit", rule) for rule in dict.fromkeys(map(_time_rule, tasks)) if rule)
    megabytes = [
        info.grading.memory or task.memory or usual_limits(task).memory_mb for task in tasks
    ]
    yield "Memory limit", _span(megabytes, "MB")
    confinement = info.environment.confinement
    yield "Sandbox", one_line(confinement.backend)
    if info.grading.network:
        yield "Network", public_text(", ".join(info.grading.network))
    for gap in confinement.gaps or ["none known"]:
        yield "Sandbox's gaps", public_text(gap)
    for name, version in info.environment.toolchains.items():
        yield "Toolchain", public_text(f"{name}: {version}")
    yield "Run", one_line(f"{info.id}, {info.created[:10]}, Proctor {info.proctor_version}")


def _time_rule(task: Task) -> str:
    if task.calls or task.cases_are_calls:
        return (
            "for each call, or four times what the reference takes if that is more. "
            "A whole sample may take longer"
        )
    if task.script:
        return "a Harbor task's own limits hold for its agent and its verifier"
    return "for each case" if task.cases or task.packed else ""


def with_unit(setting: str, value: str) -> str:
    is_number = value.replace(".", "", 1).isdecimal()
    unit = _UNITS.get(setting.removesuffix(SENT)) if is_number else None
    return f"{value} {unit}" if unit else value


def _accepted_by_reply(record: Record) -> Sequence[Mapping[str, Any]]:
    sent = [reply.sent for reply in record.answers()]
    # The embedded engine takes its seed once, and not with each request.
    return (
        [{"seed": True, **s} for s in sent] if record.info.model.provider == "mistralrs" else sent
    )


def _as_sent(name: str, asked: Any, accepted: Sequence[Mapping[str, Any]]) -> str:
    values = [_accepted(name, asked, sent) for sent in accepted] or [asked]
    values = list(map(public_fields, values)) if name == "param" else values
    # A resumed run may have met two servers.
    return " or ".join(sorted(set(map(_text, values))))


def _accepted(name: str, asked: Any, sent: Mapping[str, Any]) -> Any:
    if name not in _REFUSABLE:
        value = sent.get(name, asked)
        return None if (name, value) == ("api", "chat") else value
    if name == "seed":
        # Each draw's seed is made from the one that was asked for.
        return asked if name in sent else None
    # The first release kept the name under which OpenAI's reasoning models take the limit.
    renamed = sent.get("max_completion_tokens") if name == "max_tokens" else None
    return sent.get(name, renamed)


def _text(value: Any) -> str:
    if value in (None, "", {}):
        return DEFAULT
    if isinstance(value, dict):
        return json.dumps(value, sort_keys=True, ensure_ascii=False)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _span(values: Sequence[float], unit: str) -> str:
    low, high = (f"{pick(values, default=0):,.10g}" for pick in (min, max))
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}, by task"
