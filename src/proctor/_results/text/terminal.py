"""A run and a task in the terminal. Everything is printed as Text, so nothing is read as markup."""

from collections.abc import Iterable
from itertools import chain

from rich.console import Console
from rich.text import Text

from proctor._core.errors import InputError
from proctor._core.record import Record, Sample, Step
from proctor._results.stats.metrics import compute_metrics
from proctor._results.stats.tags import tag_scores
from proctor._results.text.printable import one_line
from proctor._results.text.remarks import remarks
from proctor._results.text.sections import CODE, DIFF, attempt_title, prompt_parts, sections
from proctor._results.text.summary import (
    FIRST_ATTEMPT,
    facts,
    flaws,
    is_scored,
    listed_tags,
    outcome_of,
    scores,
    tag_score,
    title,
    within,
)

_FLAGGED = ("Unscored", "Unchecked", "Broken", "Ran only", "Truncated", "Not used")
_STYLES = dict.fromkeys(_FLAGGED, "yellow")


def print_summary(console: Console, record: Record) -> None:
    metrics = compute_metrics(record)
    warning = flaws(metrics)
    rows = []
    for name, value, remark in scores(record, metrics):
        shown = value if name == FIRST_ATTEMPT else f"{value} {within(metrics)}".rstrip()
        line = Text.assemble((shown, "bold"), "  ", remark) if value else Text(remark, "yellow")
        if value and warning:
            line.append(f"  ({warning})", "yellow")
        rows.append((name, line))
    by_tag = tag_scores(record)
    tags, rest = listed_tags(by_tag)
    rows += [("By tag", Text(f"{one_line(t)}: {tag_score(by_tag[t], metrics)}")) for t in tags]
    if rest:
        rows.append(("By tag", Text(rest)))
    rows.append(("", Text()))
    rows += [(label, Text(text, _STYLES.get(label, ""))) for label, text in facts(record, metrics)]
    console.print(Text(title(record), "bold"), soft_wrap=True)
    print_rows(console, rows)


def print_rows(console: Console, rows: Iterable[tuple[str, Text]]) -> None:
    """Labelled lines. They wrap under each other on a terminal, and stay whole in a log."""
    labelled, previous = [], None
    for label, line in rows:
        labelled.append(("" if label == previous else label, line))
        previous = label
    if console.is_terminal:
        from rich.table import Table

        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="cyan", no_wrap=True)
        grid.add_column(overflow="fold")
        for label, line in labelled:
            grid.add_row(Text(f"  {label}"), line)
        console.print(grid)
    else:
        width = max(len(label) for label, _ in labelled)
        for label, line in labelled:
            console.print(Text(f"  {label:{width}}  {line}".rstrip()), soft_wrap=True)


def print_task(console: Console, record: Record, task_id: str) -> None:
    if task_id not in record.tasks:
        raise InputError(f"The run has no task {task_id!r}")
    task = record.tasks[task_id]
    samples = [sample for sample in record.samples if sample.task_id == task_id]
    console.print(Text(f"{one_line(task_id)}: {title(record)}", "bold"))
    if broken := record.info.broken_tasks.get(task_id):
        console.print(Text(f"It cannot be scored here: {one_line(broken)}", "yellow"))
    for heading, text in prompt_parts(record, task, samples):
        _print_part(console, heading, Text(text))
    for sample in samples:
        _print_sample(console, record.whole(sample))
    if not samples:
        console.print(Text("\nThe run has no sample for this task.", "yellow"))


def _print_sample(console: Console, sample: Sample) -> None:
    console.print(Text(f"\nSample {sample.index}: {outcome_of(sample)}", _style(sample)))
    for at, attempt in enumerate(sample.attempts):
        if sample.conversation:
            console.print(Text(f"\n{attempt_title(sample, at)}", f"{_style(attempt)} reverse"))
        if lines := remarks(attempt):
            print_rows(console, [(label, Text(text, "dim")) for label, text in lines])
        for heading, text in chain(*sections(sample, at).values()):
            language = {CODE: attempt.grade and attempt.grade.language, DIFF: "diff"}.get(heading)
            body = _highlighted(text, language) if language and console.is_terminal else Text(text)
            _print_part(console, heading, body)


def _style(sample: Sample | Step) -> str:
    passed = sample.grade and sample.grade.passed
    return "bold green" if passed else "bold red" if is_scored(sample) else "bold yellow"


def _print_part(console: Console, heading: str, body: Text) -> None:
    console.print(Text(f"\n{heading}", "bold cyan"))
    console.print(body, soft_wrap=True)


def _highlighted(code: str, language: str) -> Text:
    from rich.syntax import Syntax

    text = Syntax("", language, theme="ansi_dark").highlight(code)
    text.rstrip()
    if language == "diff":
        return text
    lines = enumerate(text.split("\n"), 1)
    return Text("\n").join(Text.assemble((f"{n:3}  ", "dim"), line) for n, line in lines)
