"""`proctor show`."""

import click

from proctor._cli.output import console, json_option, print_json, warn


@click.command("show")
@click.argument("run")
@click.argument("task", required=False)
@json_option
def command(run: str, task: str | None, as_json: bool) -> None:
    """Show a run's summary, or one task and why it failed."""
    from proctor._core.errors import InputError
    from proctor._core.task import Suite
    from proctor._results.attest.envelope import FILE_NAME
    from proctor._results.text.terminal import print_summary, print_task
    from proctor._runs.result import open_run
    from proctor._tasks.suite import task_finder

    opened = open_run(run)
    record = opened._record
    if opened._envelope is None and (stored := opened.path / FILE_NAME).exists():
        warn(f"{stored} is damaged, so this comes from the samples. `proctor regrade` rewrites it.")
    found = task and task_finder(Suite(record.info.suite, tuple(record.tasks.values())))(task)
    if task and not found:
        raise InputError(f"The run has no task {task!r}. Its first is {next(iter(record.tasks))}.")
    if as_json:
        print_json(opened.envelope)
    elif found:
        print_task(console(), record, found.id)
    else:
        print_summary(console(), record)
