"""`proctor cache`."""

from typing import Any

import click

from proctor._cache import entries
from proctor._cli.output import json_option, print_json
from proctor._core.options import check_range


@click.command("cache")
@click.option("--clear", is_flag=True, help="Remove all that is not in use.")
@click.option("--max-size", type=float, metavar="GB", help="Keep to this size from now on.")
@json_option
def command(clear: bool, max_size: float | None, as_json: bool) -> None:
    """Show the cache's size by kind, or free room in it."""
    check_range("--max-size", max_size, 0, 1 << 20)
    before = sum(entry.size for entry in entries.entries())
    if max_size is not None:
        entries.set_limit(int(max_size * entries.GB))
    if clear or max_size is not None:
        entries.trim(0 if clear else entries.limit())
    found = entries.entries()
    kinds = {
        str(kind): _sum([e for e in found if e.path.parent.name == kind]) for kind in entries.KINDS
    }
    total = _sum(found)
    freed = max(0, before - total["bytes"])
    if as_json:
        where = {"folder": str(entries.root()), "limit_bytes": entries.limit()}
        print_json({**where, **total, "freed_bytes": freed, "kinds": kinds})
        return
    click.echo(f"{click.format_filename(entries.root())}, limit {_size(entries.limit())}")
    for name, each in {**kinds, "total": total}.items():
        held = ", ".join(f"{_size(size)} {why}" for why, size in each["held"].items())
        line = f"  {name:13}{_size(each['bytes']):>10}{each['entries']:7,} entries  {held}"
        click.echo(line.rstrip())
    if clear or max_size is not None:
        click.echo(f"Freed {_size(freed)}")


def _sum(found: list[entries.Entry]) -> dict[str, Any]:
    reasons = sorted({entry.held for entry in found if entry.held})
    held = {why: sum(entry.size for entry in found if entry.held == why) for why in reasons}
    return {"bytes": sum(entry.size for entry in found), "entries": len(found), "held": held}


def _size(size: int) -> str:
    return f"{size / entries.GB:,.1f} GB" if size >= entries.GB else f"{size / (1 << 20):,.1f} MB"
