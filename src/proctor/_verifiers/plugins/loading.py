"""Loading plugins from files and from entry points."""

import hashlib
import importlib.util
import inspect
import sys
import threading
import tokenize
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from proctor._core.errors import HarnessError, InputError
from proctor._core.grade import Candidate, Grade
from proctor._core.job import Limits, Sandbox
from proctor._core.task import Task
from proctor._core.text import encode
from proctor._harness.plugin import describe, module_from, praison_modules
from proctor._languages.language import Language
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.plugins.adapter import Adapter, Origin
from proctor._verifiers.programs.evaluator import evaluator_of

BuiltIn = Callable[[str], Evaluator | None]

_LOADING = threading.Lock()


class BrokenPlugin(Evaluator):
    """Stands where a plugin failed to load, so that its tasks are unscored and not misjudged."""

    extension = ""
    is_a_check = True

    def __init__(self, name: str, label: str, error: BaseException) -> None:
        self.names = (name.lower(),)
        self.problem = f"The plugin {label} does not load: {describe(error)}"

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        return "does not load"

    def extract(self, task: Task, reply: str) -> Candidate:
        return Candidate(reply, "whole reply")

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        raise HarnessError(self.problem)

    def probe_task(self, task: Task, sandbox: Sandbox, limits: Limits) -> None:
        raise HarnessError(self.problem)


def load_plugins(
    files: Sequence[str], points: Sequence[EntryPoint], built_in: BuiltIn
) -> dict[Evaluator, str]:
    """Each plugin, with its file and that file's hash, or its distribution and version."""
    for file in files:
        if not Path(file).is_file():
            raise InputError(f"The plugin file {file} does not exist.")
    loaders = [(Path(file).stem, file, partial(_from_file, Path(file))) for file in files]
    loaders += [(point.name, point.value, partial(_from_entry_point, point)) for point in points]
    evaluators: dict[Evaluator, str] = {}
    # What a plugin prints must not end up in a command's JSON.
    with _LOADING, redirect_stdout(sys.stderr), _praison_stand_in():
        for name, label, load in loaders:
            try:
                for cls, origin in load():
                    evaluators[_evaluator(cls(), origin, built_in)] = origin.label
            except (Exception, SystemExit) as error:
                evaluators[BrokenPlugin(name, label, error)] = f"{label}, which does not load"
    return evaluators


def _from_file(path: Path) -> list[tuple[Any, Origin]]:
    with tokenize.open(path) as file:
        source = file.read()
    digest = hashlib.sha256(encode(source)).hexdigest()[:12]
    module = module_from(source, f"proctor_plugin_{digest}", str(path.absolute()))
    origin = partial(Origin, f"{path.name} {digest}", module.__name__, file=module.__file__)
    classes = {
        cls: origin(attribute=name, source=source)
        for name, cls in vars(module).items()
        if inspect.isclass(cls)
        and cls.__module__ == module.__name__
        and (issubclass(cls, Language) or hasattr(cls, "get_language"))
    }
    # A base that the file's other classes share is no plugin by itself.
    complete = [cls for cls in classes if not inspect.isabstract(cls)] or list(classes)
    if not complete:
        raise TypeError("it defines no subclass of BaseEvaluator or Language")
    return [(cls, classes[cls]) for cls in reversed(complete)]


def _from_entry_point(point: EntryPoint) -> list[tuple[Any, Origin]]:
    cls = point.load()
    package = sys.modules[point.module.partition(".")[0]]
    origin = Origin(
        f"{point.dist.name} {point.dist.version}" if point.dist else point.value,
        point.module,
        attribute=point.attr,
        file=getattr(package, "__file__", None),
        folders=tuple(getattr(package, "__path__", ())),
    )
    return [(cls, origin)]


def _evaluator(plugin: Any, origin: Origin, built_in: BuiltIn) -> Evaluator:
    if not isinstance(plugin, Language):
        return Adapter(plugin, origin, built_in, _praison_path())
    declared = {"names": tuple, "extension": str, "compile": tuple, "run": tuple, "self_test": str}
    for name, kind in declared.items():
        if not isinstance(getattr(plugin, name, None), str if kind is str else (tuple, list)):
            raise TypeError(f"{origin.attribute}.{name} must be a {kind.__name__}")
    plugin.names = (plugin.names[0].lower(), *map(str.lower, plugin.names[1:]))
    plugin.extension = "." + plugin.extension.lstrip(".")
    return evaluator_of(plugin)


@contextmanager
def _praison_stand_in() -> Iterator[None]:
    """Only while plugins load, so that a program that uses both tools gets the real package."""
    modules = {} if "praisonaibench" in sys.modules else praison_modules(_praison_path())
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]


def _praison_path() -> tuple[str, ...]:
    """Where the real package's other modules are, if it is installed."""
    if module := sys.modules.get("praisonaibench"):
        return tuple(module.__path__)
    spec = importlib.util.find_spec("praisonaibench")
    return tuple(spec.submodule_search_locations or ()) if spec else ()
