"""`proctor keygen`."""

import click

from proctor._cli.output import json_option, print_json


@click.command("keygen")
@click.argument("file")
@json_option
def command(file: str, as_json: bool) -> None:
    """Make a key pair for signing results: x.key and x.pub."""
    from proctor._api.signing import keygen

    public = keygen(file)
    if as_json:
        print_json({"private_key": file, "public_key": str(public)})
    else:
        click.echo(f"Private key  {click.format_filename(file)}  (keep it secret)")
        click.echo(f"Public key   {click.format_filename(public)}  (give it to those who verify)")
