"""`proctor init`: a starter suite to edit."""

import shlex
from pathlib import Path

import click

from proctor._cli.output import json_option, print_json
from proctor._core.errors import InputError


@click.command()
@click.argument("file", type=click.Path(path_type=Path), default="tests.yaml")
@click.option("--project", is_flag=True, help="Write a task that edits files, with pytest tests.")
@json_option
def command(file: Path, project: bool, as_json: bool) -> None:
    """Write a starter suite to FILE (default: tests.yaml)."""
    from proctor._tasks.benchmarks.catalogue import BUNDLED

    try:
        with file.open("xb") as target:
            target.write((BUNDLED / ("project.yaml" if project else "starter.yaml")).read_bytes())
    except FileExistsError:
        raise InputError(f"{file} already exists. Give another name: proctor init FILE") from None
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
    if as_json:
        print_json({"path": str(file)})
        return
    name = shlex.quote(str(file))
    click.echo(
        f"Wrote {file}. Next:\n  proctor validate {name}\n  proctor run {name} --model MODEL"
    )
