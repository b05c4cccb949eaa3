"""Finding the evaluator for a task."""

import difflib
import posixpath
import re
import threading
from collections.abc import Iterator, Sequence
from importlib.metadata import EntryPoint, entry_points
from itertools import chain

from proctor._core.errors import InputError, SetupError
from proctor._core.once import Once
from proctor._core.project import Project
from proctor._core.task import Task
from proctor._tasks.checks import calls_code
from proctor._verifiers.detection import prompt_mentions, reply_clues, task_clues
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.programs.evaluator import evaluator_of

GROUP = "proctor.evaluators"
PRAISON_GROUP = "praisonaibench.evaluators"
# The first whose signs appear wins, so a language comes before one that it extends.
_BY_SIGNS = (
    *("php", "perl", "r", "lua", "rust", "go", "csharp", "java", "cpp", "c"),
    *("typescript", "javascript", "python", "ruby", "bash"),
)


class Registry:
    """Plugin files come first, then installed plugins, then the built-in evaluators.

    A built-in is imported only when it is asked for. Safe to use from several threads.
    """

    def __init__(self, plugin_files: Sequence[str] = ()) -> None:
        points = entry_points()
        ours = points.select(group=GROUP)
        self._points = {p.name: p for p in ours if p.module.startswith("proctor.")}
        self._loaded: dict[str, Evaluator] = {}
        self._lock = threading.Lock()
        self._languages: Once[tuple[Evaluator, str]] = Once()
        self._runners: Once[Evaluator] = Once()
        self._plugins: dict[Evaluator, str] = {}
        self._broken: list[Evaluator] = []
        self.warnings: tuple[str, ...] = ()
        others = [p for p in ours if not p.module.startswith("proctor.")]
        others += points.select(group=PRAISON_GROUP)
        if plugin_files or others:
            self._load_plugins(plugin_files, others)

    def names(self) -> list[str]:
        return sorted({*self._points, *(plugin.names[0] for plugin in self._plugins)})

    @property
    def plugin_versions(self) -> dict[str, str]:
        """They change when a plugin is edited, upgraded, added or removed."""
        return {f"{p.names[0]} plugin": label for p, label in reversed(self._plugins.items())}

    def source(self, evaluator: Evaluator) -> str:
        return self._plugins.get(evaluator, "built-in")

    def get(self, name: str) -> Evaluator:
        """The first evaluator that has this name or alias."""
        return self.all_named(name)[0]

    def all_named(self, name: str) -> list[Evaluator]:
        """Every evaluator that has this name or alias, in the order in which they are tried."""
        name = name.strip().lower()
        # A plugin that did not load could not say which language it is for.
        if found := self._named(name) or self._broken:
            return found
        close = difflib.get_close_matches(name, self.names(), n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(self.names())}."
        raise InputError(f"No evaluator knows the language {name!r}. {hint}")

    def grammar_for(self, path: str) -> str:
        """Empty for a file whose language has none."""
        suffix = re.sub(r"^\.[cm]?([jt]s)x?$", r".\1", posixpath.splitext(path)[1].lower())
        return next((each.grammar for each in self._named(suffix)), "") if suffix else ""

    def for_task(self, task: Task) -> Evaluator | None:
        """The evaluator to prepare before any reply is seen, or None when only a reply can tell."""
        if task.project or task.script:
            return self._for_project(task.project)
        if not task.language:
            found = self._fixed(task) if calls_code(task) else self._first(task, task_clues(task))
            return found[0] if found else None
        named = self.all_named(task.language)
        for evaluator in named:
            if evaluator.supports(task):
                return evaluator
        if named[-1] in self._broken:
            return named[-1]
        raise InputError(
            f"Task {task.id!r} has checks that the {named[0].names[0]} evaluator cannot run. "
            "Use `expected`, or another language."
        )

    def choose(self, task: Task, reply: str) -> tuple[Evaluator, str]:
        """The evaluator for a reply, and the rule that decided."""
        if task.project or task.script:
            return self._for_project(task.project), "runner"
        if task.language and (evaluator := self.for_task(task)):
            return evaluator, "language"
        if calls_code(task):
            return self._fixed(task)
        found = self._first(task, reply_clues(task, reply))
        assert found, "the last clue names a built-in that supports the task"
        return found

    def _for_project(self, project: Project | None) -> Evaluator:
        if project is None:
            from proctor._verifiers.script.verifier import ScriptEvaluator

            return self._runners.get("script", ScriptEvaluator)
        from proctor._verifiers.project.verifier import ProjectEvaluator
        from proctor._verifiers.swe_bench.verifier import InstanceEvaluator

        kind = InstanceEvaluator if project.instance else ProjectEvaluator
        return self._runners.get((kind, project.runner), lambda: kind(project))

    def _fixed(self, task: Task) -> tuple[Evaluator, str]:
        """For tests or calls, which only one language can pass, whatever the reply is in."""
        clues = self._fixed_clues(task)
        return self._languages.get(
            task, lambda: self._first(task, clues) or (self.get("python"), "default")
        )

    def _fixed_clues(self, task: Task) -> Iterator[tuple[str, str]]:
        def signs_in(text: str, rule: str) -> Iterator[tuple[str, str]]:
            known = (*self._plugins, *map(self.get, _BY_SIGNS))
            return ((e.names[0], rule) for e in known if e.signs and re.search(e.signs, text))

        tests = task.tests or ""
        guesses = chain(
            task_clues(task),
            prompt_mentions(task),
            signs_in(tests, "tests"),
            signs_in(task.prompt, "prompt"),
            ((name, "tests") for name in ("python", "javascript")),
        )
        for name, rule in guesses:
            # A prompt may name a language or a file that the task is only about.
            if (named := self._named(name)) and self._could_be_in(named[0], tests):
                yield name, rule
        yield from task_clues(task)

    def _could_be_in(self, evaluator: Evaluator, tests: str) -> bool:
        """Whether the tests parse. Loose grammars also take Python, so its signs count too."""
        evaluator, python = self._built_in(evaluator.names[0]) or evaluator, self.get("python")
        if evaluator.signs and re.search(python.signs, tests) and _reads(python, tests):
            return evaluator is python
        return _reads(evaluator, tests)

    def _first(self, task: Task, clues: Iterator[tuple[str, str]]) -> tuple[Evaluator, str] | None:
        for name, rule in clues:
            for evaluator in self._named(name):
                if evaluator.supports(task):
                    return evaluator, rule
        return None

    def _named(self, name: str) -> list[Evaluator]:
        """A name that starts with a dot is a file's extension."""
        built_in = self._built_in(name)
        known = built_in.names if built_in else ()
        plugins = [p for p in self._plugins if _fits(p, name) or p.names[0] in known]
        return [*plugins, built_in] if built_in else plugins

    def _built_in(self, name: str) -> Evaluator | None:
        candidates = [name] if name in self._points else self._points
        return next((e for e in map(self._load, candidates) if _fits(e, name)), None)

    def _load(self, name: str) -> Evaluator:
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = evaluator_of(self._points[name].load()())
            return self._loaded[name]

    def _load_plugins(self, files: Sequence[str], points: Sequence[EntryPoint]) -> None:
        from proctor._verifiers.plugins.loading import BrokenPlugin, load_plugins

        self._plugins = load_plugins(files, points, self._built_in)
        broken = [plugin for plugin in self._plugins if isinstance(plugin, BrokenPlugin)]
        self._broken = list(broken)
        self.warnings = tuple(plugin.problem for plugin in broken)


def _reads(evaluator: Evaluator, tests: str) -> bool:
    """True with no parser to ask. If a grammar is missing, `prepare` will say so."""
    try:
        return evaluator.could_hold(tests)
    except SetupError:
        return True


def _fits(evaluator: Evaluator, name: str) -> bool:
    return name in evaluator.names or name == evaluator.extension
