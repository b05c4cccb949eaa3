"""What there is to say about a run, in the words that the terminal and the report share."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from proctor._core.grade import GradeFacts, Verdict
from proctor._core.record import Record, StepSummary, Summary
from proctor._core.text import QUOTE
from proctor._results.stats.metrics import group_names, reasons_left_out, scored_grades
from proctor._results.stats.outcomes import unchecked_tasks
from proctor._results.stats.tags import TagScore
from proctor._results.text.leaderboard import differences
from proctor._results.text.printable import one_line
from proctor._results.text.redact import public_name
from proctor._results.text.settings import refused_settings, sent_in_brief

# The verdict shown for a reply that is stored but was never graded.
UNGRADED = "ungraded"
# And for a sample that has failed so far, and may try again.
UNFINISHED = "unfinished"
FIRST_ATTEMPT = "First attempt"
_LISTED = 5
_LISTED_TAGS = 16
_NAMED = 40

Fact = tuple[str, str]


def verdict_of(sample: Summary | StepSummary) -> str:
    if sample.grade:
        return sample.grade.verdict.value
    if isinstance(sample, Summary) and sample.unfinished:
        return UNFINISHED
    return UNGRADED if sample.reply.error is None else Verdict.MODEL_ERROR.value


def outcome_of(sample: Summary) -> str:
    """Its verdict, and at which attempt."""
    if not sample.conversation:
        return verdict_of(sample)
    when = "after" if sample.unfinished else "at"
    return f"{verdict_of(sample)} {when} attempt {sample.deciding + 1} of {sample.attempts_allowed}"


def message_of(sample: Summary | StepSummary) -> str:
    if isinstance(sample, Summary) and sample.unfinished:
        return "it has failed so far, and its attempts are not used up"
    return (sample.grade and sample.grade.message) or sample.reply.error or ""


def is_scored(sample: Summary | StepSummary) -> bool:
    return bool(sample.grade and sample.grade.verdict.scored)


def verdict_counts(record: Record) -> dict[str, int]:
    return dict(Counter(map(verdict_of, record.samples)).most_common())


def name_of(record: Record) -> str:
    agent = record.info.sampling and record.info.sampling.agent
    helped = f" with {one_line(agent.partition('@')[0], 40)}" if agent else ""
    return one_line(record.info.name or "") or public_name(record.info.model.id) + helped


def title(record: Record) -> str:
    return f"{name_of(record)} on {public_name(record.info.suite.id)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(ids: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return ", ".join(map(one_line, ids[:most])) + rest


def dollars(amount: float) -> str:
    """In cents, or to two digits when that is finer."""
    places = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    return f"${amount:,.{places}f}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def caveat(metrics: Mapping[str, Any]) -> str:
    """What must stand beside every score of the run. Empty when nothing must."""
    return "; ".join(filter(None, [within(metrics), flaws(metrics)]))


def within(metrics: Mapping[str, Any]) -> str:
    allowed = metrics.get("attempts_allowed")
    return f"within {allowed} attempts" if allowed else ""


def at_first(metrics: Mapping[str, Any]) -> str:
    score = metrics.get("first_attempt_pass_at_1")
    return "" if score is None else f"{score:.1%} at the first attempt"


def flaws(metrics: Mapping[str, Any]) -> str:
    parts = [shortfall(metrics), range_of(metrics)]
    if cut_off := metrics["n_truncated_failures"]:
        parts.append(f"{counted(cut_off, 'failure')} cut off by the token limit")
    return "; ".join(filter(None, parts))


def shortfall(metrics: Mapping[str, Any]) -> str:
    """The samples that the score should rest on, and does not."""
    parts = []
    if unscored := metrics["n_unscored"]:
        parts.append(f"{unscored:,} of {counted(metrics['n_samples'], 'sample')} unscored")
    if missing := metrics["n_missing"]:
        parts.append(f"incomplete: {counted(missing, 'sample')} missing")
    return "; ".join(parts)


def range_of(metrics: Mapping[str, Any]) -> str:
    """Empty when every sample of every sound task is scored."""
    low, high = metrics.get("pass_at_1_at_least"), metrics.get("pass_at_1_at_most")
    is_open = low != high and "pass_at_1" in metrics
    return f"pass@1 lies between {low:.1%} and {high:.1%}" if is_open else ""


def interval_of(metrics: Mapping[str, Any], k: int = 1) -> str:
    low, high = metrics[f"pass_at_{k}_ci_low"], metrics[f"pass_at_{k}_ci_high"]
    return f"95% interval {low:.1%} to {high:.1%}"


def tag_score(score: TagScore, metrics: Mapping[str, Any]) -> str:
    """`metrics` are those of the whole run."""
    tasks = f"{counted(score['n_tasks_scored'], 'task')} {within(metrics)}".rstrip()
    return f"{score['pass_at_1']:.1%} on {tasks}, {interval_of(score)}"


def listed_tags(*runs: Mapping[str, TagScore]) -> tuple[list[str], str]:
    """The tags with the most tasks, and a line on the others if there are any."""
    sizes: Counter[str] = Counter()
    for run in runs:
        sizes.update({tag: score["n_tasks_scored"] for tag, score in run.items()})
    others = len(sizes) - _LISTED_TAGS
    rest = f"`--json` has {counted(others, 'more tag')}." if others > 0 else ""
    return sorted(tag for tag, _ in sizes.most_common(_LISTED_TAGS)), rest


def tokens(metrics: Mapping[str, Any]) -> str:
    sent, received, reasoning = (
        "unknown" if (total := metrics[f"tokens_{kind}_total"]) is None else f"{total:,}"
        for kind in ("in", "out", "reasoning")
    )
    part = f" ({reasoning} reasoning)" if metrics["tokens_reasoning_total"] else ""
    return f"{sent} in, {received} out{part}"


def cost_of(metrics: Mapping[str, Any]) -> str:
    if metrics["cost_usd"] is None:
        return "unknown"
    each = metrics.get("cost_per_solved_usd")
    return dollars(metrics["cost_usd"]) + (f" ({dollars(each)} for each solved)" if each else "")


def spending(metrics: Mapping[str, Any]) -> str:
    """Tokens, cost and time, as far as they are known."""
    parts = []
    if metrics["tokens_out_total"] is not None:
        parts.append(f"tokens {tokens(metrics)}")
    if metrics["cost_usd"] is not None:
        parts.append(f"cost {cost_of(metrics)}")
    if "steps_p50" in metrics:
        parts.append(f"{metrics['steps_p50']:g} steps")
    if metrics["total_p50_ms"] is not None:
        each = "sample" if within(metrics) or "steps_p50" in metrics else "reply"
        parts.append(f"{duration(metrics['total_p50_ms'])} a {each}")
    return ", ".join(parts)


def scores(record: Record, metrics: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each score's name, value and remark. The value is empty for one that is left out."""
    for k in sorted({1, *record.info.ks}):
        if (value := metrics.get(f"pass_at_{k}")) is not None:
            yield f"pass@{k}", f"{value:.1%}", interval_of(metrics, k)
    for k, reason in reasons_left_out(record).items():
        yield f"pass@{k}", "", f"left out: {reason}"
    grades = scored_grades(record)
    names = group_names(grades)
    for position, name in enumerate(map(one_line, names), 1):
        tests = " and ".join(map(one_line, names[:position]))
        yield name, f"{metrics[f'pass_at_1_{name}']:.1%}", f"pass@1 on the {tests} tests"
    has_own = (s.grade and s.grade.score for s in record.samples if not is_scored(s))
    if any(grade.score != 100 * grade.passed for grade in grades) or any(has_own):
        yield "Score", f"{metrics['score_mean']:.1f}", "the mean out of 100, with partial credit"
    if (first := metrics.get("first_attempt_pass_at_1")) is not None:
        yield FIRST_ATTEMPT, f"{first:.1%}", "pass@1 before any feedback"


def facts(record: Record, metrics: Mapping[str, Any]) -> list[Fact]:
    """Labelled lines, for what is known. A label repeats when it has several lines."""
    return [
        *_outcomes(record, metrics),
        *_notes(record, metrics),
        *_feedback(scored_grades(record)),
        *_request(record),
        *_usage(record, metrics),
    ]


def _outcomes(record: Record, metrics: Mapping[str, Any]) -> Iterator[Fact]:
    scored = len(scored_grades(record))
    if scored or not metrics["n_unchecked"]:
        yield "Passed", f"{metrics['n_passed']:,} of {counted(scored, 'scored sample')}"
    if within(metrics):
        passes = Counter(s.deciding + 1 for s in record.samples if s.grade and s.grade.passed)
        if passes:
            yield "Passed", ", ".join(f"{n:,} at attempt {at}" for at, n in sorted(passes.items()))
    failures = Counter(grade.verdict for grade in scored_grades(record) if not grade.passed)
    if failures:
        yield "Failed", ", ".join(f"{n:,} {verdict}" for verdict, n in failures.most_common())
    causes = Counter(
        f"{verdict_of(sample)}: {one_line(_first_line(sample))}".removesuffix(": ")
        for sample in record.samples
        if sample.is_open
    )
    yield from _unchecked(record, metrics)
    yield from _listed("Unscored", [f"{n:,} {cause}" for cause, n in causes.most_common()])
    tasks = f"{metrics['n_tasks']:,} of the suite's {record.info.suite.n_tasks:,} present"
    if metrics["n_tasks_scored"] < metrics["n_tasks"]:
        tasks += f", {metrics['n_tasks_scored']:,} scored"
    yield "Tasks", tasks


def _first_line(sample: Summary) -> str:
    """What follows it, for a broken task, is its runner's output."""
    return message_of(sample).partition(QUOTE)[0]


def _unchecked(record: Record, metrics: Mapping[str, Any]) -> Iterator[Fact]:
    if tasks := [task for id in unchecked_tasks(record) if (task := record.tasks[id])]:
        ran = f"{metrics['n_ran_only']:,} of {counted(metrics['n_unchecked'], 'sample')}"
        yield "Unchecked", f"{counted(len(tasks), 'task')} with no check: {ran} ran cleanly"
        ways = "`tests`, `cases` or `expected`, or a `rubric` and --judge MODEL"
        if all(task.rubric for task in tasks):
            yield "Unchecked", "to check them by their rubrics, add --judge MODEL"
        else:
            yield "Unchecked", f"to check a task, give it {ways}"


def _notes(record: Record, metrics: Mapping[str, Any]) -> Iterator[Fact]:
    if broken := record.info.broken_tasks:
        names = ", ".join(map(one_line, broken))
        yield "Broken", f"{counted(len(broken), 'task')} that cannot be scored here: {names}"
    errata: dict[str, list[str]] = {}
    for task in record.tasks.values():
        if task.erratum:
            errata.setdefault(one_line(task.erratum), []).append(task.id)
    for fault, ids in errata.items():
        yield "Errata", f"{fault}, by the benchmark's authors: {some_of(ids, _NAMED)}"
    yield from _published(record)
    if (rate := metrics.get("resolved_rate")) is not None:
        total, most = record.info.suite.n_tasks, metrics["resolved_rate_at_most"]
        rest = f". With those that were not judged, it lies between that and {most:.1%}"
        share = f"{rate:.1%}, or {round(rate * total, 1):g} of all {counted(total, 'task')}"
        yield "Leaderboard", share + rest * (most > rate)
    yield from (("Leaderboard", difference) for difference in differences(record.info))
    if unearned := sum(grade.passed and grade.ran_only for grade in scored_grades(record)):
        yield "Ran only", f"{counted(unearned, 'sample')} passed with no check. Regrade this run"
    for label, key, remark in (
        ("Truncated", "n_truncated", "cut off by the token limit"),
        ("Guarded", "n_guarded", "graded with the tests in the solution's process"),
    ):
        if metrics[key]:
            noun = "attempt" if key == "n_truncated" and within(metrics) else "sample"
            yield label, f"{counted(metrics[key], noun)} {remark}"
    if metrics["n_truncated"] and (sampling := record.info.sampling):
        whose = "" if sampling.max_tokens else "No limit was given, so a default applied. "
        yield "Truncated", f"{whose}To allow more, raise --max-tokens"


def _published(record: Record) -> Iterator[Fact]:
    """How the verdicts differ from those that the samples file holds."""
    said = [
        (sample, claim)
        for sample in record.samples
        if isinstance(claim := sample.extra.get("published", sample.extra.get("passed")), bool)
        and is_scored(sample)
    ]
    if not said:
        return
    differing = [(s, claim) for s, claim in said if s.grade and s.grade.passed != claim]
    passes = sum(claim for _, claim in said)
    verdicts = counted(len(said), "verdict")
    yield "Published", f"{len(differing):,} of the file's {verdicts} differ. It passes {passes:,}"
    for words, claimed in (("pass only here", False), ("pass only in the file", True)):
        names = [s.task_id + f" [{s.index}]" * bool(s.index) for s, c in differing if c == claimed]
        if names:
            yield "Published", f"{len(names):,} {words}: {some_of(names, _NAMED)}"


def _feedback(grades: Sequence[GradeFacts]) -> Iterator[Fact]:
    said = Counter(
        (item.level, grade.evaluator, item.message) for grade in grades for item in grade.feedback
    )
    urgency = ("error", "warning", "info", "success")
    ordered = sorted(said.most_common(), key=lambda entry: urgency.index(entry[0][0]))
    lines = [
        one_line(f"{n:,} {level} from {evaluator or 'the evaluator'}: {message}")
        for (level, evaluator, message), n in ordered
    ]
    return _listed("Feedback", lines)


def _request(record: Record) -> Iterator[Fact]:
    if record.info.name:
        yield "Model", public_name(record.info.model.id)
    if sent := sent_in_brief(record):
        yield "Settings", sent
    if hosts := Counter(reply.served_by for reply in record.answers() if reply.served_by):
        yield "Served by", one_line(", ".join(f"{host} ({n:,})" for host, n in hosts.most_common()))
    if refused := refused_settings(record):
        yield "Not used", f"{', '.join(refused)}, which the server did not accept"


def _usage(record: Record, metrics: Mapping[str, Any]) -> Iterator[Fact]:
    def figure(key: str, show: Callable[[float], str]) -> str:
        return "unknown" if metrics[key] is None else show(metrics[key])

    if endings := Counter(s.reply.ended for s in record.samples if s.reply.ended):
        yield "Ended", one_line(", ".join(f"{n:,} {why}" for why, n in endings.most_common()))
    if "steps_p50" in metrics:
        yield "Steps", f"{metrics['steps_p50']:g} in {figure('total_p50_ms', duration)} (medians)"
    elif record.info.kind == "grade" and metrics["total_p50_ms"] is not None:
        yield "Time", f"{figure('total_p50_ms', duration)} a sample (median)"
    elif record.info.kind == "run" and metrics["ok_rate"]:
        first, total = figure("ttft_p50_ms", duration), figure("total_p50_ms", duration)
        whole = "all of a sample's replies" if within(metrics) else "whole reply"
        yield "Latency", f"first token {first}, {whole} {total} (medians)"
    is_asked = record.info.kind == "run" and metrics["ok_rate"]
    if is_asked or metrics["tokens_out_total"] is not None:
        yield "Tokens", tokens(metrics)
    if is_asked or metrics["cost_usd"] is not None:
        yield "Cost", cost_of(metrics)
    if judge := record.info.grading.judge:
        yield "Judge", f"{public_name(judge)}, cost {figure('judge_cost_usd', dollars)}"
    if joules := metrics["energy_joules_total"]:
        yield "Energy", f"{joules:,.0f} J ({joules / 3600:,.2f} Wh) on the GPU"


def _listed(label: str, lines: Sequence[str]) -> Iterator[Fact]:
    for line in lines[:_LISTED]:
        yield label, line
    if len(lines) > _LISTED:
        yield label, f"and {counted(len(lines) - _LISTED, 'other message')}"
