"""`proctor verify`."""

from dataclasses import asdict
from typing import Any

import click

from proctor._cli.flags import flags
from proctor._cli.output import CHECK_FAILED, console, json_option, print_json, warn
from proctor._core.options import ExecutionOptions


@click.command("verify")
@click.argument("run", metavar="RUN_OR_ENVELOPE")
@click.option("--key", metavar="PUB", help="The public key of the signer whom you expect.")
@click.option("--regrade", is_flag=True, help="Execute the replies again, with the flags below.")
@flags(ExecutionOptions)
@json_option
def command(run: str, as_json: bool, **options: Any) -> None:
    """Check that a signed result is genuine. Nothing is changed."""
    from rich.text import Text

    from proctor._api.signing import verify
    from proctor._results.text.terminal import print_rows

    result = verify(run, **options)
    if as_json:
        print_json({"ok": result.ok, **asdict(result)})
    else:
        marks = {True: Text("ok      ", "green"), False: Text("FAILED  ", "red")}
        rows = [(c.name, Text.assemble(marks[c.ok], c.message)) for c in result.checks]
        terminal = console()
        terminal.print("Verified" if result.ok else "Not verified", style="bold")
        print_rows(terminal, rows)
    if not result.ok:
        raise click.exceptions.Exit(CHECK_FAILED)
    if not result.trusted:
        warn("Anyone can sign with a key of their own. Give --key to check who signed.")
