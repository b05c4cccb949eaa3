"""The report: one HTML file that needs nothing else."""

import base64
import hashlib
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from proctor._core.version import VERSION
from proctor._results.compare.comparison import chance_figures, gap_figures
from proctor._results.report import charts
from proctor._results.report.boards import Runs, boards_of
from proctor._results.report.grid import grid_data
from proctor._results.text import summary
from proctor._results.text.printable import one_line

_PAGE = Path(__file__).with_name("page")
# They become one script, in this order.
_SCRIPTS = ("elements", "address", "filters", "highlight", "sample", "panel", "grid", "report")


def render_report(runs: Runs) -> str:
    """From each run's folder name and record. Runs are ranked within their suite."""
    boards = boards_of(runs)
    grids, chunks = grid_data(boards)
    script = "\n".join((_PAGE / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)

    def address(suite: str, **view: str) -> str:
        return "#" + urlencode({"suite": suite, **view} if len(boards) > 1 else view)

    environment = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(
        percent="{:.1%}".format,
        commas="{:,}".format,
        one_line=one_line,
        gap_figures=gap_figures,
        chance_figures=chance_figures,
    )
    environment.globals.update(summary=summary, charts=charts, address=address)
    return environment.get_template("report.html").render(
        boards=boards,
        grids=grids,
        chunks=chunks,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=VERSION,
    )
