"""The keys that give a task files, or make it a project."""

import os
import posixpath
import re
import shlex
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from proctor._core.project import Project, RunnerName, Tree
from proctor._core.secrets import holds_credentials
from proctor._core.task import Task
from proctor._core.text import encode
from proctor._tasks.checks import checks_nothing
from proctor._tasks.formats.json_file import unless_json
from proctor._tasks.formats.schema import Keys, Lowered, Text, Word, fault
from proctor._tasks.formats.values import as_text, fields_of, is_null, shown
from proctor._tasks.globs import matches
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._tasks.project_prompt import listing
from proctor._tasks.trees import check_path, check_paths, read_tree, tree_of


def _list(split: Callable[[str], list[str]]) -> BeforeValidator:
    def items(value: Any) -> Any:
        value = unless_json(value, list)
        return value if isinstance(value, list | tuple) else split(as_text(value))

    return BeforeValidator(items)


def _path(value: Any) -> str:
    path = posixpath.normpath(as_text(value).strip().replace("\\", "/"))
    check_path(path)
    return path


_Path = Annotated[str, BeforeValidator(_path)]
_Glob = Annotated[str, BeforeValidator(lambda v: "**" if v in (".", "./") else _path(v))]
_Globs = Annotated[tuple[_Glob, ...], _list(lambda text: re.split(r"[,\n]", text.strip()))]


class ProjectKeys(Keys):
    # A folder's name, or a mapping of paths to text.
    files: Any = None
    hidden: Any = None
    repo: Word | None = None
    commit: Word | None = None
    edit: _Globs = ()
    show: _Globs = ()
    runner: Annotated[RunnerName, Lowered] | None = None
    runner_args: Annotated[tuple[Text, ...], _list(shlex.split)] = ()
    command: Text | None = None
    junit: _Path | None = None
    must_pass: Annotated[tuple[Word, ...], _list(lambda text: text.strip().split("\n"))] = ()
    refactoring: bool = False

    distinct = frozenset({"files", "hidden", "repo", "commit", "edit", "show", "command", "junit"})


_OF_PROJECTS = [key for key in ProjectKeys.model_fields if key not in ("files", "repo", "commit")]
# A test's own key sets these of `config` aside.
_OVERRIDES = {
    "files": ("repo", "commit"),
    "repo": ("files",),
    "commit": ("files",),
    "runner": ("command", "junit"),
    "command": ("runner", "runner_args"),
}


def with_project(
    task: Task, keys: ProjectKeys, row: Mapping[str, Any], around: SuiteFolder
) -> Task:
    """`keys` hold the row's own values, and the suite's defaults for the others."""
    if not any(getattr(keys, key) for key in ProjectKeys.model_fields):
        return task
    own = {key for key, value in fields_of(row).items() if not is_null(value)}
    is_ordinary = not checks_nothing(replace(task, rubric=None))
    aside = {key for mine in own for key in _OVERRIDES.get(mine, ())}
    aside |= {"runner", "command"} if is_ordinary else set()
    keys = keys.model_copy(update={k: ProjectKeys.model_fields[k].default for k in aside - own})
    if not (keys.runner or keys.command):
        if stray := [key for key in _OF_PROJECTS if key in own and getattr(keys, key)]:
            raise fault(row, stray[0], "is for a project, which needs a 'runner' or a 'command'.")
        # Data sets name the repository that a task came from.
        if not keys.commit:
            keys = keys.model_copy(update={"repo": None})
        return replace(task, files=_starting_files(keys, row, around))
    _check_together(keys, row, is_ordinary)
    files = _starting_files(keys, row, around)
    with _reading(row, "hidden"):
        hidden = _tree(keys.hidden, around) or Tree()
        if isinstance(keys.files, str) and isinstance(keys.hidden, str):
            around.check_apart(keys.files, keys.hidden)
        paths = read_tree(files).keys()
        check_paths(paths | read_tree(hidden).keys())
    if idle := [glob for glob in keys.show if not any(matches(path, [glob]) for path in paths)]:
        raise fault(row, "show", f"has {shown(idle[0])}, which matches none of the files.")
    given = {key: getattr(keys, key) for key in _OF_PROJECTS if key != "hidden"}
    with _reading(row, "reference"):
        reference = _reference(fields_of(row).get("reference"), around) or task.reference
    project = Project(**given, hidden=hidden)
    files = _without_answers(files, reference, around)
    return replace(task, files=files, project=project, reference=reference)


def _without_answers(tree: Tree | None, reference: str | None, around: SuiteFolder) -> Tree | None:
    """A solution could read a reference that lay among its files."""
    files, answer = read_tree(tree), encode(reference or "").split()
    if tree not in around.examined:
        around.examined.add(tree)
        held = [path for path, content in files.items() if holds_credentials(path, content)]
        around.note("Never shown to a model, as keys or credentials", held)
    patches = (path for path in files if answer and path.endswith((".patch", ".diff")))
    copies = [path for path in patches if files[path].removeprefix(BOM_UTF8).split() == answer]
    around.note("Left out of the task's files, as its reference", copies)
    return tree_of({p: files[p] for p in files if p not in copies}) if copies else tree


def _check_together(keys: ProjectKeys, row: Mapping[str, Any], is_ordinary: bool) -> None:
    if keys.runner and keys.command:
        raise fault(row, "command", "stands in place of 'runner'. Keep one of them.")
    if is_ordinary:
        raise fault(
            row,
            "runner" if keys.runner else "command",
            "makes this a project, which cannot have 'tests', 'cases', 'calls', 'expected' or "
            "'checker'. Put its tests in files, under 'hidden'.",
        )
    if keys.runner and keys.junit:
        raise fault(row, "junit", "is the report of a 'command'. A 'runner' needs none.")
    if keys.command and keys.runner_args:
        raise fault(row, "runner_args", "are for a 'runner'. Write them in the 'command'.")
    if keys.command and keys.must_pass and not keys.junit:
        raise fault(row, "must_pass", "needs 'junit', the report in which to find those tests.")


def _starting_files(keys: ProjectKeys, row: Mapping[str, Any], around: SuiteFolder) -> Tree | None:
    if not (keys.repo or keys.commit):
        with _reading(row, "files"):
            return _tree(keys.files, around)
    if keys.files is not None:
        raise fault(row, "repo", "stands in place of 'files'. Keep one of them.")
    if not keys.repo:
        raise fault(row, "commit", "needs a 'repo', the folder of a git repository.")
    with _reading(row, "repo"):
        return around.commit(keys.repo, keys.commit or "HEAD")


def _tree(value: Any, around: SuiteFolder) -> Tree | None:
    if value is None:
        return None
    if isinstance(value := unless_json(value, dict), str | os.PathLike):
        return around.folder(os.fspath(value).strip())
    return tree_of(_files(value))


def _files(value: Any) -> dict[str, bytes]:
    if not isinstance(value, Mapping):
        raise ValueError(f"give a folder, or a mapping of paths to text, not {shown(value)}")
    files = {}
    for name, text in value.items():
        # A data set gives every row's mapping the keys of all its rows.
        if text is None:
            continue
        if (path := _path(name)) in files:
            raise ValueError(f"{shown(path)} is there twice")
        try:
            files[path] = text if isinstance(text, bytes) else as_text(text).encode()
        except ValueError as error:
            raise ValueError(f"the content of {shown(path)} {error}") from None
    return files


def _reference(value: Any, around: SuiteFolder) -> str | None:
    """One that is given as whole files by their paths, or as the name of a patch's file."""
    if isinstance(value, Mapping):
        return listing({path: content.decode() for path, content in _files(value).items()})
    if isinstance(value, str) and re.fullmatch(r"[^\n]+\.(patch|diff)", value.strip()):
        return around.text(value.strip())
    return None


@contextmanager
def _reading(row: Mapping[str, Any], key: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = Path(error.filename or "")
        raise fault(row, key, f"cannot be read: {name}: {error.strerror}.") from None
    except ValueError as error:
        raise fault(row, key, f"cannot be used: {str(error).rstrip('.')}.") from None
