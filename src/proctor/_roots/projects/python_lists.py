"""What a Python project lists for its tests, beside its package's own metadata."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from proctor._core.files import Files
from proctor._core.requirements import pip_package
from proctor._core.text import decode

_LEGACY = {"requires": ["setuptools", "wheel"], "build-backend": "setuptools.build_meta:__legacy__"}
_FOR_TESTS = re.compile(r"(?i)(?:unit[-_]?)?test(?:s|ing)?")
_FOR_DEVELOPERS = re.compile(r"(?i)dev(?:el|elop|elopment)?")
_LIST = re.compile(
    r"requirements/(\w+)\.txt|(\w+)[-_]requirements\.txt|requirements[-_.](\w+)\.txt"
    r"|(tests?)/requirements\.txt"
)


class Lists:
    def __init__(self, files: Files) -> None:
        """Raises ValueError."""
        self._files, self.paths = files, files.keys()
        self.pyproject = self._toml("pyproject.toml")
        self.groups: Mapping[str, Any] = self.pyproject.get("dependency-groups", {})
        self._tools = self.pyproject.get("tool", {})
        self._poetry = self._tools.get("poetry", {})

    @property
    def build_system(self) -> dict[str, Any]:
        return {**_LEGACY, **self.pyproject.get("build-system", {})}

    @property
    def is_package(self) -> bool:
        is_declared = self.pyproject.keys() & {"project", "build-system"} or self._poetry
        is_off = False in (
            self._tools.get("uv", {}).get("package"),
            self._poetry.get("package-mode"),
        )
        is_bare = "uv.lock" in self._files and "build-system" not in self.pyproject
        return "setup.py" in self._files or bool(is_declared and not (is_off or is_bare))

    def of_an_application(self) -> list[str]:
        """For a project that is no package, and so has no metadata."""
        own = [
            *self.pyproject.get("project", {}).get("dependencies", ()),
            *self._poetry_names(None),
        ]
        return valid(own or self._lines("requirements.txt"))

    def for_tests(self, extras: Collection[str]) -> tuple[list[str], list[str]]:
        """The extras and the requirements. Those for developers stand in where tests have none."""
        tox = self._tox()
        for pattern, usual in ((_FOR_TESTS, tox), (_FOR_DEVELOPERS, {})):
            chosen = [*filter(pattern.fullmatch, extras), *usual.get("extras", ())]
            groups = [*filter(pattern.fullmatch, self.groups), *usual.get("dependency_groups", ())]
            listed = [each for name in groups for each in self._group(name, set())]
            listed += [line for path in self._lists(pattern) for line in self._lines(path)]
            listed += [*self._poetry_names(pattern), *self._of_hatch(pattern)]
            for line in usual.get("deps", ()):
                listed += self._expanded(str(line), "", set())
            if chosen or valid(listed):
                return list(dict.fromkeys(map(str, chosen))), valid(listed)
        return [], []

    def locked_choice(self) -> list[str]:
        """As flags of uv."""
        extras = self.pyproject.get("project", {}).get("optional-dependencies", {})
        has_dev = "dev-dependencies" in self._tools.get("uv", {})
        groups = {*self.groups, *["dev"] * has_dev}
        for pattern in (_FOR_TESTS, _FOR_DEVELOPERS):
            flags = [f"--extra={name}" for name in filter(pattern.fullmatch, extras)]
            if flags := flags + [f"--group={name}" for name in filter(pattern.fullmatch, groups)]:
                return flags
        return []

    def _lists(self, pattern: re.Pattern[str]) -> Iterator[str]:
        for path in self._files:
            if (found := _LIST.fullmatch(path)) and pattern.fullmatch(found[found.lastindex or 0]):
                yield path

    def _lines(self, path: str, seen: set[str] | None = None) -> list[str]:
        if path in (seen := seen or set()):
            return []
        text = decode(self._files.get(path, b"")).removeprefix("\ufeff")
        lines, folder = re.sub(r"\\\r?\n", " ", text).splitlines(), posixpath.dirname(path)
        return [each for line in lines for each in self._expanded(line, folder, seen | {path})]

    def _expanded(self, line: str, folder: str, seen: set[str]) -> list[str]:
        line = re.split(r"(?:^|\s)(?:#|--hash)", line)[0].replace("{toxinidir}/", "").strip()
        if included := re.fullmatch(r"(?:-r ?|--requirement[ =])(\S+)", line):
            return self._lines(posixpath.normpath(posixpath.join(folder, included[1])), seen)
        return [line]

    def _group(self, name: str, seen: set[str]) -> Iterator[str]:
        for item in () if name in seen else self.groups.get(name, ()):
            if isinstance(item, Mapping):
                yield from self._group(item.get("include-group", name), seen | {name})
            else:
                yield item

    def _poetry_names(self, pattern: re.Pattern[str] | None) -> list[str]:
        """Its own way to write versions is left to the commit's date."""
        groups = {
            name: each.get("dependencies", {})
            for name, each in self._poetry.get("group", {}).items()
        }
        groups.setdefault("dev", self._poetry.get("dev-dependencies", {}))
        chosen = [groups[name] for name in filter(pattern.fullmatch, groups)] if pattern else []
        tables = chosen if pattern else [self._poetry.get("dependencies", {})]
        return [name for table in tables for name in table if name != "python"]

    def _of_hatch(self, pattern: re.Pattern[str]) -> list[str]:
        envs = self._tools.get("hatch", {}).get("envs", {})
        names = ("default",) if pattern is _FOR_DEVELOPERS else ("test", "tests", "hatch-test")
        keys = ("dependencies", "extra-dependencies")
        listed = [
            each for name in names for key in keys for each in envs.get(name, {}).get(key, ())
        ]
        pdm = self._tools.get("pdm", {}).get("dev-dependencies", {})
        return listed + [each for name in filter(pattern.fullmatch, pdm) for each in pdm[name]]

    def _tox(self) -> Mapping[str, list[str]]:
        """Of its usual environment. Lines for other environments start with their factors."""
        own = self._toml("tox.toml") or self._tools.get("tox", {})
        found = dict(own.get("env_run_base", {}))
        with suppress(configparser.Error, KeyError):
            (parser := configparser.ConfigParser(interpolation=None)).read_string(
                decode(self._files["tox.ini"])
            )
            for key, text in parser["testenv"].items():
                lines = (
                    line for line in text.splitlines() if line and not re.match(r"[^ ]+: ", line)
                )
                found[key] = [
                    w for line in lines for w in ([line] if key == "deps" else line.split(","))
                ]
        keys = found.keys() & {"deps", "extras", "dependency_groups"}
        return {key: [w.strip() for w in found[key] if isinstance(w, str)] for key in keys}

    def _toml(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(decode(self._files.get(path, b"")).removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"its {path} cannot be read: {error}") from None


def valid(lines: Collection[str]) -> list[str]:
    """Without options, paths and whatever else names no package."""
    found = []
    for line in lines:
        with suppress(ValueError, AttributeError, TypeError):
            found.append(pip_package(line).wanted)
    return found
