"""The named suites of every installed package."""

from importlib.metadata import entry_points
from pathlib import Path

from proctor._tasks.benchmarks.catalogue import SUITES, NamedSuite


def named_suites() -> tuple[dict[str, NamedSuite], list[str]]:
    """Each `proctor.suites` entry point maps names to files. Also warns of those that fail."""
    suites = dict(SUITES)
    warnings = []
    for entry in entry_points(group="proctor.suites"):
        try:
            for name, source in entry.load().items():
                named = source if isinstance(source, NamedSuite) else NamedSuite(Path(source))
                suites.setdefault(name.lower(), named)
        except Exception as error:
            warnings.append(f"The suites of {entry.value} did not load: {error!r}.")
    return suites, warnings
