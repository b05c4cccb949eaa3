"""`proctor sign`."""

import click

from proctor._cli.output import json_option, print_json


@click.command("sign")
@click.argument("run")
@click.option("--key", required=True, metavar="FILE", help="The private key.")
@json_option
def command(run: str, key: str, as_json: bool) -> None:
    """Sign a run's envelope, which covers every sample."""
    from proctor._api.signing import sign

    envelope = sign(run, key=key)
    if as_json:
        print_json(envelope)
    else:
        click.echo(f"Signed {click.format_filename(run)}")
