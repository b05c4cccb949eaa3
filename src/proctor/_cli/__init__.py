"""The `proctor` command. Each subcommand's file handles its arguments and nothing else."""

import atexit
import gc
import signal
import sys
from importlib import import_module

import click

from proctor._cli.output import INTERRUPTED, USAGE, fail
from proctor._core.errors import ProctorError
from proctor._core.version import VERSION

_COMMANDS = (
    *("run", "grade", "regrade", "validate", "prepare", "runs", "show", "export", "compare"),
    *("report", "keygen", "sign", "verify", "suites", "evaluators", "doctor", "init", "serve"),
    *("mine", "cache"),
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"proctor._cli.commands.{name}").command
    return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="proctor")
def _proctor() -> None:
    """Measure how well language models write code."""


def _is_praison_line(arguments: list[str]) -> bool:
    """PraisonAI Bench has flags and no subcommands."""
    return arguments[0].startswith("--") and arguments[0] not in ("--help", "--version")


def main() -> None:
    # A polite kill saves what has arrived, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and samples make many objects and few cycles, so frequent collection is wasted.
    gc.set_threshold(50_000)
    # A thread that parses tests should not keep the others from their workers.
    sys.setswitchinterval(0.0005)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:] or ["--help"]
    command = _load("praison") if _is_praison_line(arguments) else _proctor
    try:
        sys.exit(command.main(arguments, prog_name="proctor", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(USAGE)
    except (click.Abort, KeyboardInterrupt):
        fail("Interrupted. What was saved is kept, and the same command resumes.", INTERRUPTED)
    except ProctorError as error:
        fail(f"Error: {error}", USAGE)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        fail(f"Error: {where}{error.strerror or error}", USAGE)
