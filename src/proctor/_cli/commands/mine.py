"""`proctor mine`."""

from dataclasses import asdict
from typing import Any

import click

from proctor._cli.flags import flags
from proctor._cli.output import CHECK_FAILED, json_option, print_json
from proctor._core.options import MineOptions
from proctor._results.text.printable import printable


@click.command("mine")
@click.argument("repo")
@click.option("--out", required=True, metavar="FILE", help="The suite to make, or to add to.")
@flags(MineOptions)
@json_option
def command(repo: str, out: str, as_json: bool, **options: Any) -> None:
    """Make tasks from the fixes in a repository's history."""
    from proctor._api.mine import mine
    from proctor._mining.prompts import REVEALING, VAGUE
    from proctor._results.text.printable import one_line
    from proctor._results.text.summary import counted, some_of

    mined = mine(repo, out, **options)
    if as_json:
        kept, dropped = (list(map(asdict, each)) for each in (mined.kept, mined.dropped))
        print_json({"out": out, "kept": kept, "dropped": dropped, "reasons": mined.reasons})
    else:
        new = sum(each.is_new for each in mined.kept)
        lines = [f"Kept {counted(len(mined.kept), 'task')} in {out}, {new:,} of them new."]
        for flag, fault in ((VAGUE, "say too little"), (REVEALING, "may give the fix away")):
            if names := [each.name for each in mined.kept if flag in each.tags]:
                lines.append(f"Edit the prompts tagged {flag}, which {fault}: {some_of(names, 3)}")
        lines += [f"Dropped {counted(len(mined.dropped), 'commit')}:"] * bool(mined.dropped)
        for reason, number in mined.reasons.items():
            lines.append(f"{number:6,}  {reason}")
            told = (each for each in mined.dropped if each.reason == reason and each.detail)
            lines += [f"        {each.commit:.7}: {one_line(each.detail, 300)}" for each in told][
                :1
            ]
        click.echo(printable("\n".join(lines)))
    if not mined.kept:
        raise click.exceptions.Exit(CHECK_FAILED)
