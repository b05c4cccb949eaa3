"""The `environment` key."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from proctor._core.project import Environment
from proctor._core.requirements import Package, npm_package, pip_package
from proctor._tasks.formats.schema import Keys, Word, checked, fault
from proctor._tasks.formats.values import as_text, is_null, shown
from proctor._tasks.native.suite_folder import SuiteFolder

_MOST_PACKAGES = 1000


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


class _Environment(Keys):
    pip: Annotated[tuple[str, ...], _packages(pip_package)] = ()
    npm: Annotated[tuple[str, ...], _packages(npm_package)] = ()
    image: Word | None = None


def read_environment(row: Mapping[str, Any], value: Any, around: SuiteFolder) -> Environment | None:
    """`value` is the `environment` of `row`, which is a test or a suite's `config`."""
    if value is None or isinstance(value, Environment):
        return value
    if not isinstance(value, Mapping):
        raise fault(row, "environment", f"should have pip, npm or image, not {shown(value)}.")
    unknown: set[str] = set()
    given = checked(_Environment, value, unknown)
    if unknown:
        raise fault(value, min(unknown), "is not a kind of environment. Use pip, npm or image.")
    if given.image and (given.pip or given.npm):
        raise fault(value, "image", "cannot go with pip or npm. Install those in the image.")
    if given.image:
        try:
            return around.image(given.image)
        except (OSError, ValueError) as error:
            raise fault(value, "image", f"cannot be used: {error}.") from None
    needs = Environment(given.pip, given.npm)
    return None if needs == Environment() else needs
