"""A comparison as Markdown, for a CI job's summary or a pull request."""

import re
from collections.abc import Iterator, Sequence

from proctor._results.compare.comparison import Comparison, chance_figures, gap_figures
from proctor._results.text.printable import one_line
from proctor._results.text.summary import (
    at_first,
    flaws,
    interval_of,
    listed_tags,
    some_of,
    spending,
    tag_score,
    within,
)

# What starts markup inside a line, with GitHub's bare links, mentions, emoji and formulas.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]|(?<![a-z0-9])@|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_NAMED_TASKS = 50


def comparison_markdown(comparison: Comparison, *, is_gate: bool) -> str:
    return "\n\n".join(_blocks(comparison, is_gate))


def _blocks(comparison: Comparison, is_gate: bool) -> Iterator[str]:
    # Every line starts with markup of ours, so a name cannot open a list or a heading.
    outcome = "failed" if comparison.failures else "undecided" if comparison.doubts else "passed"
    yield f"## Gate {outcome}" if is_gate else "## Comparison"
    yield from (f"**Failed:** {_text(failure)}" for failure in comparison.failures)
    yield from (f"**Undecided:** {_text(doubt)}" for doubt in comparison.doubts)
    runs = [_run(comparison, name) for name in comparison.runs]
    yield _table(["Run", "pass@1", "Settings that differ", "Spent", "Note"], runs)
    for pair in comparison.pairs:
        yield f"### {_text(pair.candidate)} against {_text(pair.baseline)}"
        lines = {
            "Result": pair.conclusion,
            "Difference": f"{gap_figures(pair)}, {chance_figures(pair)}",
            f"Lost {len(pair.lost):,}": some_of(pair.lost, _NAMED_TASKS),
            f"Won {len(pair.won):,}": some_of(pair.won, _NAMED_TASKS),
        }
        yield "\n".join(f"- **{label}:** {_text(text)}" for label, text in lines.items() if text)
    tags, rest = listed_tags(*comparison.tags.values())
    if tags:
        rows = [[tag, *(_tag(comparison, name, tag) for name in comparison.tags)] for tag in tags]
        yield "### pass@1 by tag"
        yield _table(["Tag", *comparison.tags], rows)
    if rest:
        yield rest
    for warning in comparison.warnings:
        if warning not in comparison.doubts:
            yield f"**Warning:** {_text(warning)}"


def _run(comparison: Comparison, name: str) -> list[str]:
    metrics = comparison.runs[name]
    score = "none"
    if "pass_at_1" in metrics:
        shown = f"{metrics['pass_at_1']:.1%} {within(metrics)}".rstrip()
        score = ", ".join(filter(None, [shown, interval_of(metrics), at_first(metrics)]))
    return [name, score, comparison.settings[name], spending(metrics), flaws(metrics)]


def _tag(comparison: Comparison, name: str, tag: str) -> str:
    score = comparison.tags[name].get(tag)
    return tag_score(score, comparison.runs[name]) if score else ""


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Without its empty columns."""
    kept = [at for at in range(len(head)) if any(row[at] for row in rows)]
    lines = [[_text(row[at]) for at in kept] for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text, 10_000))
