"""Making a command's flags from the options of its function."""

from collections.abc import Callable
from typing import Any

import click

from proctor._core import options
from proctor._core.options import Flag, flag_name, flags_of

_Command = Callable[..., Any]
# A flag belongs to the first that has it.
_GROUPS = {
    "The model": {"model", *flags_of(options.ModelOptions)},
    "The agent": {*flags_of(options.AgentOptions)},
    "Which tasks": {*flags_of(options.SelectionOptions)},
    "Running the code": {*flags_of(options.ExecutionOptions), "fail_fast", "grader", "ray"},
}


class Grouped(click.Command):
    """For a command with too many flags for one list."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {title: [] for title in (*_GROUPS, "Results")}
        for flag in self.get_params(ctx):
            if isinstance(flag, click.Option) and (row := flag.get_help_record(ctx)):
                titles = (title for title, names in _GROUPS.items() if flag.name in names)
                rows[next(titles, "Results")].append(row)
        for title in filter(rows.get, rows):
            with formatter.section(title):
                formatter.write_dl(rows[title])


def flags(kind: type) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for keyword, flag in reversed(flags_of(kind).items()):
            if flag:
                name = flag_name(keyword) + f"/{flag_name(f'no_{keyword}')}" * flag.negates
                command = click.option(name, **_parameters(flag))(command)
        return command

    return decorate


def _parameters(flag: Flag) -> dict[str, Any]:
    if flag.choices:
        return {"help": flag.help, "type": click.Choice(flag.choices, case_sensitive=False)}
    if flag.value is None:
        return {"help": flag.help, "is_flag": True, "default": None if flag.negates else False}
    shown = {"help": flag.help + " It repeats." * flag.repeats, "metavar": flag.value}
    if flag.listed:
        return {**shown, "callback": lambda _, __, text: text and _numbers(flag, text)}
    if flag.word:
        return {**shown, "callback": lambda _, __, text: text and _number_or_word(flag, text)}
    return {**shown, "type": flag.type, "multiple": flag.repeats}


def _number_or_word(flag: Flag, text: str) -> object:
    try:
        return flag.type(text)
    except ValueError:
        return text.strip()


def _numbers(flag: Flag, text: str) -> tuple[Any, ...]:
    try:
        return tuple(map(flag.type, text.replace(",", " ").split()))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list such as {flag.value}") from None
