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
from proctor._roots.projects.dropped import with_dropped
from proctor._roots.projects.manifests import source_of
from proctor._tasks.checks import checks_nothing
from proctor._tasks.formats.json_file import unless_json
from proctor._tasks.formats.schema import Keys, Lowered, Text, Word, fault
from proctor._tasks.formats.values import as_text, fields_of, is_null, shown
from proctor._tasks.native.commits import Commit, Fix, parted
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._tasks.project_prompt import listing
from proctor._trees.commits import listing as listing_of
from proctor._trees.globs import matches
from proctor._trees.trees import check_path, check_paths, paths_of, read_some, read_tree, tree_of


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


def _variables(value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value := unless_json(value, dict), Mapping):
        raise ValueError(f"should be a mapping of names to text, not {shown(value)}")
    pairs = sorted((str(name), as_text(text)) for name, text in value.items() if text is not None)
    for name, text in pairs:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in text:
            raise ValueError(f"has {shown(name)}, which cannot be a variable")
        if name == "HOME":
            raise ValueError("cannot set HOME, which is the workspace's own")
    return tuple(pairs)


class ProjectKeys(Keys):
    # A folder's name, or a mapping of paths to text.
    files: Any = None
    hidden: Any = None
    repo: Word | None = None
    commit: Word | None = None
    fix: Word | None = None
    edit: _Globs = ()
    show: _Globs = ()
    runner: Annotated[RunnerName, Lowered] | None = None
    runner_args: Annotated[tuple[Text, ...], _list(shlex.split)] = ()
    command: Text | None = None
    junit: _Path | None = None
    must_pass: Annotated[tuple[Word, ...], _list(lambda text: text.strip().split("\n"))] = ()
    test_files: Annotated[tuple[_Path, ...], _list(str.split)] = ()
    refactoring: bool = False
    setup: Text | None = None
    env: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_variables)] = ()

    distinct = frozenset(
        {
            "files",
            "hidden",
            "repo",
            "commit",
            "edit",
            "show",
            "command",
            "junit",
            "fix",
            "env",
            "setup",
            "test_files",
        }
    )


_OF_PROJECTS = [key for key in ProjectKeys.model_fields if key not in ("files", "repo", "commit")]
# A test's own key sets these of `config` aside.
_OVERRIDES = {
    "files": ("repo", "commit", "fix"),
    "fix": ("files", "commit", "hidden"),
    "repo": ("files",),
    "commit": ("files", "fix"),
    "runner": ("command", "junit"),
    "command": ("runner", "runner_args"),
}


def with_project(
    task: Task, keys: ProjectKeys, row: Mapping[str, Any], around: SuiteFolder
) -> Task:
    """`keys` hold the row's own values, and the suite's defaults for the others."""
    if not any(getattr(keys, key) for key in ProjectKeys.model_fields):
        return _with_source(task, row, None)
    own = {key for key, value in fields_of(row).items() if not is_null(value)}
    is_ordinary = not checks_nothing(replace(task, rubric=None))
    aside = {key for mine in own for key in _OVERRIDES.get(mine, ())}
    aside |= {"runner", "command"} if is_ordinary else set()
    keys = keys.model_copy(update={k: ProjectKeys.model_fields[k].default for k in aside - own})
    if not (keys.runner or keys.command):
        stray = [key for key in _OF_PROJECTS if key in own and getattr(keys, key)]
        # A data set's columns may have these names.
        if stray := [
            key for key in stray if key not in ("setup", "env", "fix", "test_files") or keys.repo
        ]:
            raise fault(row, stray[0], "is for a project, which needs a 'runner' or a 'command'.")
        # Data sets name the repository that a task came from.
        if not keys.commit:
            keys = keys.model_copy(update={"repo": None})
        keys = keys.model_copy(update={"fix": None})
        return _with_source(replace(task, files=_starting_files(keys, row, around)[0]), row, None)
    _check_together(keys, row, is_ordinary)
    files, commit = _starting_files(keys, row, around)
    with _reading(row, "fix"):
        fix = parted(commit.parent(), commit) if commit and keys.fix else Fix(Tree(), (), "", ())
    with _reading(row, "hidden"):
        hidden = _tree(keys.hidden, around) or Tree()
        if isinstance(keys.files, str) and isinstance(keys.hidden, str):
            around.check_apart(keys.files, keys.hidden)
        if keys.fix:
            hidden = (
                tree_of(read_tree(fix.hidden) | read_tree(hidden)) if keys.hidden else fix.hidden
            )
        paths = paths_of(files)
        check_paths(paths - set(fix.retired) | paths_of(hidden))
    if idle := [glob for glob in keys.show if not any(matches(path, [glob]) for path in paths)]:
        raise fault(row, "show", f"has {shown(idle[0])}, which matches none of the files.")
    given = {
        key: getattr(keys, key)
        for key in _OF_PROJECTS
        if key not in ("hidden", "fix", "test_files")
    }
    with _reading(row, "reference"):
        reference = _reference(fields_of(row).get("reference"), around) or task.reference
    focus = () if keys.runner_args or keys.must_pass or keys.command else fix.focus
    if absent := [path for path in keys.test_files if path not in paths | paths_of(hidden)]:
        raise fault(row, "test_files", f"has {shown(absent[0])}, which is none of the files.")
    project = Project(**given, hidden=hidden, retired=fix.retired, focus=keys.test_files or focus)
    if keys.fix and keys.runner == "cargo" and not (paths_of(hidden) or reference):
        project = replace(project, tests_in_reference=True)
    files = _without_answers(files, reference or fix.reference, around)
    task = replace(task, files=files, project=project, reference=reference or fix.reference or None)
    if commit and keys.fix and not task.date:
        task = replace(task, date=f"{commit.date:%Y-%m-%d}")
    return _with_source(task, row, commit)


def _with_source(task: Task, row: Mapping[str, Any], commit: Commit | None) -> Task:
    """A fix may bring a dependency, so its own manifests count."""
    needs = task.environment
    if not (needs and needs.project):
        return task
    if not (task.project and task.files):
        raise fault(
            row, "environment", "is the project's own, so the task needs files and a 'runner'."
        )
    with _reading(row, "environment"):
        if commit:
            source = source_of(commit.tree, task.project.runner, commit.month_end, commit.version)
        else:
            files = read_tree(task.files) | read_tree(task.project.hidden)
            source = source_of(tree_of(files), task.project.runner, None, None)
    return replace(task, environment=with_dropped(replace(needs, project=source), task.files))


def _without_answers(tree: Tree | None, reference: str | None, around: SuiteFolder) -> Tree | None:
    """A solution could read a reference that lay among its files."""
    if tree is None:
        return None
    paths, answer = paths_of(tree), encode(reference or "").split()
    if tree not in around.examined:
        around.examined.add(tree)
        # Reading a whole commit takes long, and its files are tested again before they are shown.
        files = dict.fromkeys(paths, b"") if tree.commit else read_tree(tree)
        held = [path for path, content in files.items() if holds_credentials(path, content)]
        around.note("Never shown to a model, as keys or credentials", sorted(held))
    patches = read_some(tree, [p for p in paths if answer and p.endswith((".patch", ".diff"))])
    copies = [path for path in patches if patches[path].removeprefix(BOM_UTF8).split() == answer]
    around.note("Left out of the task's files, as its reference", copies)
    if tree.commit or not copies:
        return replace(tree, without=tuple(copies))
    return tree_of({path: data for path, data in read_tree(tree).items() if path not in copies})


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
    if keys.fix and keys.commit:
        raise fault(row, "fix", "starts from its own parent, so it cannot go with 'commit'.")
    if keys.runner and keys.junit:
        raise fault(row, "junit", "is the report of a 'command'. A 'runner' needs none.")
    if keys.command and keys.runner_args:
        raise fault(row, "runner_args", "are for a 'runner'. Write them in the 'command'.")
    if keys.command and keys.must_pass and not keys.junit:
        raise fault(row, "must_pass", "needs 'junit', the report in which to find those tests.")


def _starting_files(
    keys: ProjectKeys, row: Mapping[str, Any], around: SuiteFolder
) -> tuple[Tree | None, Commit | None]:
    """With the commit that the task names."""
    key = "fix" if keys.fix else "commit"
    if not (keys.repo or keys.commit or keys.fix):
        with _reading(row, "files"):
            return _tree(keys.files, around), None
    if keys.files is not None:
        raise fault(
            row, "repo" if keys.repo else key, "stands in place of 'files'. Keep one of them."
        )
    if not keys.repo:
        raise fault(row, key, "needs a 'repo', the folder or the URL of a git repository.")
    with _reading(row, "fix" if keys.fix else "repo"):
        named = around.commit(keys.repo, keys.fix or keys.commit or "HEAD", key)
        start = around.noted(named.parent(), keys.repo) if keys.fix else named
        listing_of(start.repo, start.tree.commit or "")
    return start.tree, named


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
