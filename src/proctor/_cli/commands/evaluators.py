"""`proctor evaluators`: the evaluators that are installed."""

from typing import TYPE_CHECKING, Any

import click

from proctor._cli.output import console, json_option, print_json, warn

if TYPE_CHECKING:
    from proctor._verifiers.evaluator import Evaluator


@click.command()
@click.option("--plugin", "plugins", multiple=True, metavar="FILE", help="Load this file too.")
@json_option
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the languages and kinds of answer that can be graded."""
    from proctor._verifiers.registry import Registry

    registry = Registry(plugins)
    for warning in registry.warnings:
        warn(warning)
    evaluators = dict.fromkeys(e for name in registry.names() for e in registry.all_named(name))
    rows = [_row(evaluator, registry.source(evaluator)) for evaluator in evaluators]
    if as_json:
        print_json(rows)
    else:
        _print_table(rows)


def _row(evaluator: "Evaluator", source: str) -> dict[str, Any]:
    return {
        "name": evaluator.names[0],
        "aliases": list(evaluator.names[1:]),
        "extension": evaluator.extension,
        "source": source,
        "needs_host": getattr(evaluator, "needs_host", False),
    }


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich.table import Table
    from rich.text import Text

    from proctor._results.text.printable import printable

    table = Table("Language", "Also called", "File", "From", box=None, pad_edge=False)
    for row in rows:
        source = row["source"] + (", unconfined" if row["needs_host"] else "")
        cells = (row["name"], ", ".join(row["aliases"]), row["extension"], source)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console().print(table)
    console().print("\n`proctor doctor` tests each one, and says how to install what is missing.")
