"""A comparison in the terminal."""

from rich.console import Console
from rich.text import Text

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
from proctor._results.text.terminal import print_rows


def print_comparison(console: Console, comparison: Comparison) -> None:
    console.print(Text("pass@1", "bold"))
    print_rows(console, [(n, line) for n in comparison.runs for line in _lines(comparison, n)])
    tags, rest = listed_tags(*comparison.tags.values())
    for tag in tags:
        console.print(Text(f"\nTagged {one_line(tag)}", "bold"), soft_wrap=True)
        scores = {
            name: tag_score(found[tag], comparison.runs[name])
            for name, found in comparison.tags.items()
            if tag in found
        }
        print_rows(console, [(name, Text(score)) for name, score in scores.items()])
    if rest:
        console.print(Text(f"\n{rest}"), soft_wrap=True)
    for pair in comparison.pairs:
        colour = "" if not pair.significant else "green" if pair.difference > 0 else "red"
        console.print(Text(f"\n{pair.candidate} against {pair.baseline}", "bold"), soft_wrap=True)
        rows = [
            ("Result", Text(pair.conclusion, colour)),
            ("Difference", Text(gap_figures(pair))),
            ("Exact test", Text(chance_figures(pair))),
            ("Won", Text(f"{len(pair.won):,}: {some_of(pair.won)}".removesuffix(": "))),
            ("Lost", Text(f"{len(pair.lost):,}: {some_of(pair.lost)}".removesuffix(": "))),
        ]
        print_rows(console, rows)


def _lines(comparison: Comparison, name: str) -> list[Text]:
    metrics = comparison.runs[name]
    score = Text("no sample was scored", "yellow")
    if "pass_at_1" in metrics:
        shown = f"{metrics['pass_at_1']:.1%} {within(metrics)}".rstrip()
        score = Text.assemble((shown, "bold"), "  ", interval_of(metrics))
    if warning := flaws(metrics):
        score.append(f"  ({warning})", "yellow")
    others = [at_first(metrics), comparison.settings[name], spending(metrics)]
    return [score, *map(Text, filter(None, others))]
