"""`proctor doctor`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from proctor._cli.flags import flags
from proctor._cli.output import CHECK_FAILED, json_option, print_json
from proctor._core.options import SandboxOptions

if TYPE_CHECKING:
    from proctor._api.doctor import Finding


@click.command("doctor")
@flags(SandboxOptions)
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Self-test the sandbox and every evaluator, and say how to fix what fails."""
    from proctor._api.doctor import examine
    from proctor._core.grade import settings_of

    findings = []
    for finding in examine(settings_of(options)):
        findings.append(finding)
        if not as_json:
            _print(finding)
    # A language that the user does not need may be missing. A sandbox may not.
    ok = any(finding.ok for finding in findings if finding.area == "sandbox")
    if as_json:
        print_json({"ok": ok, "findings": [asdict(finding) for finding in findings]})
    if not ok:
        raise click.exceptions.Exit(CHECK_FAILED)


def _print(finding: "Finding") -> None:
    from proctor._results.text.printable import one_line

    mark = click.style("ok     ", "green") if finding.ok else click.style("missing", "yellow")
    name = f"{finding.area} {one_line(finding.name)}"
    click.echo(f"{mark} {name:21} {one_line(finding.detail, 1000)}")
    for gap in finding.gaps:
        click.secho(f"{'':29} not enforced: {gap}", fg="yellow")
