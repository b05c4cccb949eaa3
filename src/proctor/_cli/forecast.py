"""What `run --dry-run` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from proctor._cli.output import console, print_json

if TYPE_CHECKING:
    from proctor._runs.forecast import Forecast


def print_forecasts(forecasts: Sequence["Forecast"], *, as_json: bool) -> None:
    from rich.text import Text

    from proctor._results.text.printable import one_line
    from proctor._results.text.summary import counted, dollars, some_of
    from proctor._results.text.terminal import print_rows

    if as_json:
        print_json({"forecasts": list(map(asdict, forecasts))})
        return
    for each in forecasts:
        cost = "unknown. Give --price IN,OUT, in US dollars per million tokens"
        if each.cost_low_usd is not None and each.cost_high_usd is not None:
            cost = f"about {dollars(each.cost_low_usd)} to {dollars(each.cost_high_usd)}"
            cost += ", from a few short steps to every limit" if each.agent else ""
        rows = [
            ("Tasks", f"{len(each.tasks):,}: {some_of(each.tasks)}"),
            ("Samples", f"{each.n_samples:,}"),
            *(("Not prepared", what) for what in each.not_prepared),
            ("Prompts", f"about {counted(each.tokens_in, 'token')}"),
            ("Cost", cost),
            *(("Warning", warning) for warning in each.warnings),
        ]
        who = f"{each.model} with {each.agent}" if each.agent else each.model
        console().print(Text(f"{one_line(who)}: a dry run, in which nothing was asked", "bold"))
        print_rows(console(), [(label, Text(one_line(text, 1000))) for label, text in rows])
