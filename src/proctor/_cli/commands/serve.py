"""`proctor serve`."""

from importlib.util import find_spec
from typing import Any

import click

from proctor._cli.flags import flags
from proctor._core.errors import missing_extra
from proctor._core.options import ServeOptions, check_options


@click.command("serve")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="An address other than loopback needs a token in PROCTOR_TOKEN.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="0 takes a free one.",
)
@flags(ServeOptions)
def command(host: str, port: int, **options: Any) -> None:
    """Grade over HTTP, for --grader, verl and other clients."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise missing_extra("serve", "`proctor serve`")
    from proctor._compat.sandboxfusion.routes import program_routes
    from proctor._core.grade import settings_of
    from proctor._server.listener import serve

    check_options(options, ServeOptions)
    serve(host, port, settings_of(options), options["workers"], _announce, [program_routes])


def _announce(url: str, backend: str) -> None:
    click.echo(f"Serving on {url} (API at /docs). Code runs confined by {backend}.", err=True)
