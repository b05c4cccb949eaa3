"""pytest names a test by its node id. unittest and Django name it `module.Class.name`."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoints, entry_points

from proctor._core.files import Files
from proctor._core.job import Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._core.text import decode
from proctor._harness import HARNESS
from proctor._roots.toolchains.pytest_copy import pytest_for
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._verifiers.project.runners.events import read_events
from proctor._verifiers.project.runners.runner import Argv, Invocation, Runner

_SCRIPT = ".proctor/run.py"
_SETTINGS = re.compile(r"(?:--settings|DJANGO_SETTINGS_MODULE)[\"']?\s*[=:, ]\s*[\"']?(\w[\w.]*)")


class Pytest(Runner):
    name = "pytest"
    install = "Add pytest to the task's `environment`, or install it in that Python."
    configuration = (
        *("**/conftest.py", "**/pytest.ini", "**/.pytest.ini", "**/pytest.toml", "**/.pytest.toml"),
        *("**/pyproject.toml", "**/tox.ini", "**/setup.cfg", "*.dist-info", "*.egg-info"),
    )
    allowance = 3

    def is_inline(self, test: str) -> bool:
        """A doctest is named by its module."""
        file, _, name = test.partition("::")
        module = file.removesuffix("/__init__.py").removesuffix(".py").rpartition("/")[2]
        return file.endswith(".py") and module in name.split(".") and not module.startswith("test")

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        arguments = project.runner_args or tuple(path for path in project.focus if path in files)
        if sandbox.python == sys.executable and not sandbox.root.image:
            arguments = (*_idle_plugins(files), *arguments)
        lent = str(self.toolchain.folders[0]) if self.toolchain else ""
        usual = ("--tb=short", "--rootdir=.", "--continue-on-collection-errors", "--maxfail=0")
        # For SWE-bench's harness, a file that does not load stops all.
        return _invocation(
            "with_pytest", (lent, *usual[: 2 if project.instance else 4], *arguments)
        )

    def _locate(self, sandbox: Sandbox) -> Toolchain | None:
        lender = pytest_for(sandbox.python)
        return Toolchain("", {}, (lender.parent,)) if lender else None

    def _version(self, sandbox: Sandbox) -> Invocation:
        return self.invocation(Project(runner_args=("--version",)), {}, sandbox, Limits())


class Unittest(Runner):
    name = "unittest"
    install = "Choose a Python with --python."
    version = '"$PROCTOR_PYTHON" --version'
    configuration: tuple[str, ...] = ("*.dist-info", "*.egg-info")
    allowance = 3

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        arguments = project.runner_args or tuple(path for path in project.focus if path in files)
        loose = [name for name in ("tests", "test") if f"{name}/__init__.py" not in files]
        # Discovery enters only packages.
        start = [name for name in loose if any(path.startswith(f"{name}/test") for path in files)]
        usual = ("discover", "-s", start[0]) if start else ("discover",)
        return _invocation("with_unittest", ("-m", "unittest", *(arguments or usual)))


class Django(Unittest):
    name = "django"
    configuration = (*Unittest.configuration, "**/manage.py", "**/runtests.py", "**/tox.ini")
    allowance = 15

    def scripts(self, project: Project, files: Files) -> Collection[str]:
        return [
            path for path in files if re.fullmatch(r"(.*/)?(test_settings|settings_test)\.py", path)
        ]

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        start, top = self._start(project, files)
        modules = (path.removeprefix(top) for path in project.focus if path in files)
        labels = tuple(path.removesuffix(".py").replace("/", ".") for path in modules)
        invocation = _invocation("with_unittest", (*start, *(project.runner_args or labels)))
        # Its other processes would report to nobody.
        return replace(invocation, script=f"export DJANGO_TEST_PROCESSES=1\n{invocation.script}")

    def _start(self, project: Project, files: Files) -> tuple[Argv, str]:
        """The project's own way to start its tests, and the folder to which labels are relative."""
        is_told = "DJANGO_SETTINGS_MODULE" in dict(project.env) or any(
            word.startswith("--settings") for word in project.runner_args
        )
        for script in ("tests/runtests.py", "runtests.py", "manage.py"):
            if script in files and b"pytest" not in files[script]:
                top = posixpath.dirname(script)
                return (script, *["test"] * (script == "manage.py")), top and f"{top}/"
        configured = b"\n".join(files.get(each, b"") for each in _NAMING_SETTINGS)
        usual = (path[:-3].replace("/", ".") for path in _USUAL_SETTINGS if path in files)
        found = next(iter(_SETTINGS.findall(decode(configured))), None) or next(usual, None)
        return ("-m", "django", "test", *[f"--settings={found}"] * bool(found and not is_told)), ""


class Sympy(Unittest):
    """SymPy's own `bin/test`."""

    name = "sympy"
    configuration = (*Unittest.configuration, "bin/test", "bin/get_sympy.py", "**/runtests.py")

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        return _invocation("with_sympy", project.runner_args or project.focus)


_NAMING_SETTINGS = ("tox.ini", "setup.cfg", "pyproject.toml", "pytest.ini", "Makefile")
_USUAL_SETTINGS = ("tests/settings.py", "tests/test_settings.py", "test_settings.py")


def _invocation(starter: str, arguments: Argv) -> Invocation:
    token = secret()
    return Invocation(
        f'exec "$PROCTOR_PYTHON" "$HOME/{_SCRIPT}" "$@"',
        lambda done: read_events(done, done.report, token),
        arguments,
        {_SCRIPT: _source(starter)},
        stdin=token.encode(),
    )


@cache
def _source(starter: str) -> bytes:
    """One file, as the project's interpreter cannot import Proctor."""
    names = ("reporter", "guards", starter)
    texts = ((HARNESS / "runners" / f"{name}.py").read_bytes() for name in names)
    return re.sub(rb"(?m)^from proctor\..*", b"", b"\n".join(texts))


def _idle_plugins(files: Files) -> Iterator[str]:
    """Libraries beside Proctor bring plugins that take seconds to load. Few projects use one."""
    for plugin in _own_plugins():
        package = plugin.module.partition(".")[0].encode()
        is_library = plugin.dist and not plugin.dist.name.lower().startswith("pytest")
        if is_library and not any(package in content for content in files.values()):
            yield from ("-p", f"no:{plugin.name}")


@cache
def _own_plugins() -> EntryPoints:
    return entry_points(group="pytest11")
