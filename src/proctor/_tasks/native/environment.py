"""The `environment` key."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from proctor._core.project import Environment, Source, Tree
from proctor._core.requirements import Package, npm_package, pip_package
from proctor._tasks.formats.schema import Keys, Word, checked, fault
from proctor._tasks.formats.values import as_text, is_null, shown
from proctor._tasks.native.suite_folder import SuiteFolder

_MOST_PACKAGES = 1000
_OLDEST_PYTHON = 6
_KINDS = "project, python, pip, npm or image"
# It stands for the project until its files are read.
UNREAD = Source(Tree(), (), "")


def _packages(parse: Callable[[str], Package]) -> BeforeValidator:
    def read(value: Any) -> tuple[str, ...]:
        # One text is read as a requirements file is.
        items = value.splitlines() if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            raise ValueError(f"should be a list of packages, not {shown(value)}")
        if len(items) > _MOST_PACKAGES:
            raise ValueError(f"may have at most {_MOST_PACKAGES:,} packages")
        typed = (f" {as_text(item)}".partition(" #")[0] for item in items if not is_null(item))
        names = tuple(filter(None, map(str.strip, typed)))
        packages = set(map(parse, names))
        # pip joins two requirements of one package, and npm would keep only the last.
        [(name, count)] = Counter(each.name for each in packages).most_common(1) or [("", 0)]
        if count > 1 and parse is npm_package:
            raise ValueError(f"names {name} twice")
        return tuple(sorted(set(names)))

    return BeforeValidator(read)


def _version(value: Any) -> str:
    """As it was typed, since YAML and JSON would read 3.10 as 3.1."""
    found = re.fullmatch(r"(?:python ?)?(3\.(\d+))(?:\.\d+)?", as_text(value).strip().lower())
    if not found or int(found[2]) < _OLDEST_PYTHON:
        raise ValueError(f'should be a version from "3.6" on, in quotes, not {shown(value)}')
    return found[1]


class _Packages(Keys):
    python: Annotated[str, BeforeValidator(_version)] | None = None
    pip: Annotated[tuple[str, ...], _packages(pip_package)] = ()
    npm: Annotated[tuple[str, ...], _packages(npm_package)] = ()


class _Environment(_Packages):
    project: bool = False
    image: Word | None = None


def read_packages(row: Mapping[str, Any], value: Any) -> Environment:
    """The `environment` of an agent, which works within its task's."""
    unknown: set[str] = set()
    given = checked(_Packages, value if isinstance(value, Mapping) else {}, unknown)
    if unknown or not isinstance(value, Mapping | None):
        raise fault(row, "environment", "should be a mapping of python, pip or npm.")
    return Environment(given.pip, given.npm, python=given.python)


def read_environment(row: Mapping[str, Any], value: Any, around: SuiteFolder) -> Environment | None:
    """`value` is the `environment` of `row`, which is a test or a suite's `config`."""
    if value is None or isinstance(value, Environment):
        return value
    if isinstance(value, str) and value.strip().lower() == "project":
        value = {"project": True}
    if not isinstance(value, Mapping):
        raise fault(
            row,
            "environment",
            f"should be `project`, or a mapping of {_KINDS}, not {shown(value)}.",
        )
    unknown: set[str] = set()
    given = checked(_Environment, value, unknown)
    if unknown:
        raise fault(value, min(unknown), f"is not a kind of environment. Use {_KINDS}.")
    if given.image and (given.pip or given.npm or given.python or given.project):
        raise fault(
            value,
            "image",
            "cannot go with pip or npm, python or project. Install those in the image.",
        )
    if given.image:
        try:
            return around.image(given.image)
        except (OSError, ValueError) as error:
            raise fault(value, "image", f"cannot be used: {error}.") from None
    project = UNREAD if given.project else None
    needs = Environment(given.pip, given.npm, python=given.python, project=project)
    return None if needs == Environment() else needs
