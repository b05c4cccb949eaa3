"""`proctor compare`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Unpack

import click

from proctor._cli.flags import flags
from proctor._cli.output import (
    CHECK_FAILED,
    UNSCORED,
    console,
    json_option,
    print_json,
    warn,
    write,
)
from proctor._core.options import GateOptions, is_gate

if TYPE_CHECKING:
    from proctor._api.stored import RunOrPath


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@flags(GateOptions)
@click.option("--markdown", is_flag=True, help="Print Markdown, for a CI job's summary.")
@json_option
def command(
    runs: tuple[str, ...], markdown: bool, as_json: bool, **limits: Unpack[GateOptions]
) -> None:
    """Compare runs task by task. The first is the baseline.

    A RUN may also be a `baseline` or `jsonl` export. With a limit, unscored samples exit 3.
    """
    if markdown and as_json:
        raise click.UsageError("--markdown and --json are two forms of output. Choose one.")
    show_comparison(runs, markdown=markdown, as_json=as_json, limits=limits)


def show_comparison(
    runs: Sequence["RunOrPath"],
    *,
    limits: GateOptions,
    markdown: bool = False,
    as_json: bool = False,
) -> None:
    from proctor._api.compare import compare
    from proctor._results.compare.markdown import comparison_markdown
    from proctor._results.compare.terminal import print_comparison

    comparison = compare(*runs, **limits)
    for warning in comparison.warnings:
        if warning not in comparison.doubts:
            warn(warning)
    if as_json:
        print_json({**asdict(comparison), "regressed": comparison.regressed, "ok": comparison.ok})
    elif markdown:
        write([comparison_markdown(comparison, is_gate=is_gate(limits)), "\n"])
    else:
        print_comparison(console(), comparison)
    for doubt in comparison.doubts:
        warn(f"Gate undecided: {doubt}")
    for failure in comparison.failures:
        warn(f"Gate failed: {failure}")
    if not comparison.ok:
        raise click.exceptions.Exit(CHECK_FAILED if comparison.failures else UNSCORED)
