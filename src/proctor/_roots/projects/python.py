"""A Python project's dependencies, and in the folder `build` the tools that install it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from email import message_from_string
from email.message import Message
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from proctor._cache.scratch import temporary_folder
from proctor._core.errors import SetupError
from proctor._core.job import Job, Limits
from proctor._core.project import Source
from proctor._core.root import Root
from proctor._core.text import decode, quoted
from proctor._roots.installer import InstallOptions
from proctor._roots.pip import Pip
from proctor._roots.projects.manifests import lay_out, manifests_in
from proctor._roots.projects.python_lists import Lists, valid
from proctor._roots.pythons import Python
from proctor._roots.uv import find_uv
from proctor._sandbox import open_sandbox
from proctor._sandbox.workspace import Workspace
from proctor._trees.checkouts import PROJECT, checkout

# Earlier build tools cannot install a project in place.
_EARLIEST_TOOLS = "2023-10-01"
# What each runner needs, and from when on that could be had.
_RUNNERS = {"pytest": ("pytest>=3.5", "2018-04-01"), "django": ("django", "")}
_BEFORE = "--exclude-newer="
_NO_VERSION = re.compile(r"there are no\s+versions\s+of\s+([\w.-]*\w)")
# For builds that would ask git, of which a workspace has no history.
VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)
_ASK_BACKEND = """
import functools, importlib, json, os, sys, tempfile
question, name, folders = sys.argv[1], sys.argv[2].partition(":"), sys.argv[3:]
os.chdir("PROJECT")
sys.path[:1], sys.argv[1:] = map(os.path.abspath, folders), []
module = importlib.import_module(name[0])
backend = functools.reduce(getattr, filter(None, name[2].split(".")), module)
if question == "requires":
    hooks = ("get_requires_for_build_editable", "get_requires_for_build_wheel")
    answer = next((getattr(backend, hook)() for hook in hooks if hasattr(backend, hook)), [])
else:
    out = tempfile.mkdtemp()
    folder = backend.prepare_metadata_for_build_wheel(out)
    answer = open(os.path.join(out, folder, "METADATA"), encoding="utf-8").read()
os.write(3, json.dumps(answer).encode())
""".replace("PROJECT", PROJECT)


class PythonProject(Pip):
    def __init__(self, source: Source, requirements: Sequence[str], python: Python) -> None:
        super().__init__(requirements, python, source.manifests)
        self._source, self._tools = source, self.folder / "build"
        self.title = f"the project's dependencies for Python {python.version}"

    def added_to(self, root: Root) -> Root:
        tools = self._tools if self._tools.exists() else None
        return replace(super().added_to(root), build_tools=tools)

    def _fill(self, install: InstallOptions) -> None:
        files = manifests_in(self._source.files, ["python"])
        try:
            lists = Lists(files)
            own = self._prepare_build(lists, install) if lists.is_package else Message()
            if "uv.lock" in files:
                self._add(install, self._locked(files, lists, install), "--no-deps")
            else:
                self._add_listed(lists, own, install)
        except (ValueError, AttributeError, TypeError) as error:
            raise SetupError(f"Cannot build {self.title}: {error}") from None
        runner = self._source.runner or ""
        if runner in _RUNNERS and runner != canonicalize_name(own.get("Name", "")):
            wanted, earliest = _RUNNERS[runner]
            self._add(install, [wanted], *self._as_of(earliest))
        self._add(install, self._asked)

    def _prepare_build(self, lists: Lists, install: InstallOptions) -> Message:
        """Returns its package's metadata."""
        system = lists.build_system
        flags = (f"--target={self._tools}", *self._as_of(_EARLIEST_TOOLS))
        self._add(install, ["pip", *valid(system["requires"])], *flags)
        backend = (system["build-backend"], *system.get("backend-path", ()))
        install.say("  Asking the project's build for its dependencies, confined")
        self._add(install, valid(self._ask("requires", backend, install)), *flags)
        declared = lists.pyproject.get("project", {})
        if "uv.lock" in lists.paths or (declared and not _is_dynamic(declared)):
            return _static_metadata(declared)
        return message_from_string(self._ask("metadata", backend, install))

    def _ask(self, question: str, backend: Sequence[str], install: InstallOptions) -> Any:
        root = replace(super().added_to(Root()), path=(str(self._tools / "bin"),))
        env = dict.fromkeys(VERSION_VARIABLES, self._source.version) if self._source.version else {}
        limits = Limits(cpu_seconds=1800, memory_mb=8192, disk_mb=4096)
        with (
            closing(open_sandbox(install.backend, root=root)) as sandbox,
            checkout(self._source.files, sandbox.user) as files,
            Workspace(
                sandbox, [files], limits, env={**env, "PYTHONPATH": str(self._tools)}
            ) as place,
        ):
            argv = (sandbox.python, "-c", _ASK_BACKEND, question, *backend)
            done = place.exec(Job(argv, limits=limits))
        with suppress(ValueError):
            return json.loads(done.report)
        said = decode(done.stdout + done.stderr).strip()
        cause = said.rpartition("\n")[2]
        raise SetupError(
            f"Cannot build {self.title}, as its own build fails: {cause:.200}{quoted(said)}"
        )

    def _locked(self, files: dict[str, bytes], lists: Lists, install: InstallOptions) -> list[str]:
        with temporary_folder() as folder:
            self._run(
                install,
                *(find_uv(), "export", "--quiet", "--frozen", "--no-config", "--no-hashes"),
                *("--no-emit-workspace", "--no-default-groups", *lists.locked_choice()),
                *("--python", self._python.program, "--output-file", listed := folder / "list"),
                cwd=lay_out(files, folder / PROJECT),
            )
            return valid([line.partition(" #")[0] for line in listed.read_text().splitlines()])

    def _add_listed(self, lists: Lists, own: Message, install: InstallOptions) -> None:
        extras, listed = lists.for_tests(own.get_all("Provides-Extra", []))
        needed = list(self._of_extras(own, [""])) if own.keys() else lists.of_an_application()
        name = canonicalize_name(own.get("Name", ""))
        extras += [e for each in map(Requirement, listed) if each.name == name for e in each.extras]
        helpful = [
            *self._of_extras(own, extras),
            *(r for r in listed if Requirement(r).name != name),
        ]
        try:
            self._add(install, [*needed, *helpful], *self._as_of())
        except SetupError:
            # Lists for developers hold tools that no test needs.
            self._add(install, needed, *self._as_of())
            for each in (each for each in dict.fromkeys(helpful) if each not in needed):
                try:
                    self._add(replace(install, quiet=True), [*needed, each], *self._as_of())
                except SetupError:
                    install.say(f"  Left out, as it cannot be installed: {each}")

    def _of_extras(self, own: Message, extras: Sequence[str]) -> Iterator[str]:
        name, pending, seen = canonicalize_name(own.get("Name", "")), list(extras), set(extras)
        version = self._python.version
        python = {"python_version": self._python.minor, "python_full_version": version}
        while pending:
            context = {**python, "extra": pending.pop()}
            for each in map(Requirement, valid(own.get_all("Requires-Dist", []))):
                if not each.marker or each.marker.evaluate(context):
                    each.marker = None
                    if each.name != name:
                        yield str(each)
                    else:
                        pending += each.extras - seen
                        seen |= each.extras

    def _add(self, install: InstallOptions, requirements: Iterable[str], *more: str) -> None:
        """A package that the registry has only under a later date, or none, is taken as it is."""
        wanted, undated = list(requirements), set[str]()
        while True:
            try:
                return super()._add(install, wanted, *more)
            except SetupError as error:
                is_dated = any(flag.startswith(_BEFORE) for flag in more)
                if not (is_dated and (names := set(_NO_VERSION.findall(str(error))) - undated)):
                    raise
            undated |= names
            flags = (flag for flag in more if not flag.startswith(_BEFORE))
            super()._add(install, sorted(names), "--no-deps", *flags)

    def _as_of(self, earliest: str = "") -> list[str]:
        date = self._source.date
        if earliest and tuple(map(int, self._python.minor.split("."))) > (3, 12):
            earliest = "2025-01-01"
        return [f"{_BEFORE}{max(date, earliest)}"] if date else []


def _is_dynamic(declared: Mapping[str, Any]) -> bool:
    return not {"dependencies", "optional-dependencies"}.isdisjoint(declared.get("dynamic", ()))


def _static_metadata(declared: Mapping[str, Any]) -> Message:
    """Some builds give none without compiling the whole project."""
    metadata = Message()
    metadata["Name"] = declared.get("name", "")
    for requirement in declared.get("dependencies", ()):
        metadata["Requires-Dist"] = requirement
    for extra, requirements in declared.get("optional-dependencies", {}).items():
        metadata["Provides-Extra"] = extra
        for requirement in requirements:
            package, _, marker = requirement.partition(";")
            condition = f"({marker}) and " if marker else ""
            metadata["Requires-Dist"] = f"{package} ; {condition}extra == {extra!r}"
    return metadata
