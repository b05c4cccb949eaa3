"""What every command prints with, and its exit statuses."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from rich.console import Console

CHECK_FAILED, USAGE, UNSCORED, INTERRUPTED = 1, 2, 3, 130

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document on stdout."
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def write(texts: Iterable[str]) -> None:
    """To stdout as they come, in UTF-8 and with their own line endings."""
    sys.stdout.buffer.writelines(text.encode(errors="backslashreplace") for text in texts)
    sys.stdout.buffer.flush()


def console() -> "Console":
    from rich.console import Console

    # A character that the terminal's encoding lacks must not end the command.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    return Console(highlight=False)


def warn(text: str) -> None:
    _complain(text, "yellow")


def fail(text: str, status: int) -> NoReturn:
    _complain(text, "red")
    sys.exit(status)


def _complain(text: str, colour: str) -> None:
    from proctor._results.text.printable import printable

    click.secho(printable(text), fg=colour, err=True)
