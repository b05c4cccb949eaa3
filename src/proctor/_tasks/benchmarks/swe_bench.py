"""SWE-bench's rows: an issue, a commit, and the tests that its fix must pass."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from proctor._core.errors import SetupError
from proctor._core.project import Environment, Instance, Project, RunnerName, Tree
from proctor._core.task import Task
from proctor._roots.projects.manifests import source_of
from proctor._tasks.benchmarks.swe_bench_packages import light_environment
from proctor._tasks.formats.values import as_date, shown, text_field
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._trees import commits
from proctor._trees.patches import paths_in
from proctor._trees.trees import paths_of

FIELDS = frozenset({"instance_id", "repo", "base_commit", "test_patch", "fail_to_pass"})

_TEST_LINE = re.compile(r">>>>> Start Test Output.*\n(.+)")
_EXPORT = re.compile(r"(?m)^export (?!LANG|LC_)(\w+)=([\w:,.-]+)$")
_DJANGO_FLAGS = ("--verbosity", "2", "--settings=test_sqlite", "--parallel", "1")
_LOCALE = (("LANG", "C.UTF-8"), ("LC_ALL", "C.UTF-8"))
# Its build downloads and compiles FreeType, on whose version its pictures depend.
_ONLY_IN_ITS_IMAGE = "matplotlib/matplotlib"


def task_from_row(row: Mapping[str, Any], around: SuiteFolder) -> Task:
    """Raises ValueError. A task of the published sets needs no clone until it is run."""
    id, repo, commit = (text_field(row, k).strip() for k in ("instance_id", "repo", "base_commit"))
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
        raise ValueError(f"'repo' should be like owner/name, not {shown(repo)}.")
    image = text_field(row, "image", "").strip()
    instance = Instance(
        repo,
        text_field(row, "version", ""),
        text_field(row, "test_patch"),
        _names(row, "fail_to_pass"),
        _names(row, "pass_to_pass"),
        replace(around.image(image), is_system=True) if image else None,
        text_field(row, "eval_script", "").replace("\r\n", "\n") or None,
    )
    if not instance.fail_to_pass:
        raise ValueError("'FAIL_TO_PASS' names no test.")
    project, url = _project(instance), f"https://github.com/{repo}"
    needs = instance.image if repo == _ONLY_IN_ITS_IMAGE else light_environment(repo, id)
    if needs and re.fullmatch(r"[0-9a-f]{40}", commit):
        files = Tree(commit=f"{commit}:")
        around.origins[f"{commit}:"] = (url,)
        commits.register({f"{commit}:": (url,)})
    else:
        files, needs = _as_its_manifest_says(around, url, commit, project.runner, instance.image)
    tags = (repo.partition("/")[2], text_field(row, "difficulty", "").strip())
    return Task(
        id,
        text_field(row, "problem_statement"),
        "python",
        reference=text_field(row, "patch", "") or None,
        tags=tuple(filter(None, tags)),
        date=as_date(text_field(row, "created_at")[:10]) if row.get("created_at") else None,
        files=files,
        project=project,
        environment=needs,
    )


def _as_its_manifest_says(
    around: SuiteFolder, url: str, name: str, runner: RunnerName | None, image: Environment | None
) -> tuple[Tree, Environment | None]:
    try:
        commit = around.commit(url, name, "base_commit")
    except SetupError:
        if not (image and re.fullmatch(r"[0-9a-f]{40}", name)):
            raise
        return Tree(commit=f"{name}:"), image
    if paths_of(commit.tree).isdisjoint({"pyproject.toml", "setup.py", "requirements.txt"}):
        return commit.tree, None
    known = "pytest" if runner == "pytest" else "unittest"
    source = source_of(commit.tree, known, commit.month_end, commit.version)  # type: ignore[arg-type]
    return commit.tree, Environment(project=source)


def _names(row: Mapping[str, Any], key: str) -> tuple[str, ...]:
    names = row.get(key) or []
    with suppress(ValueError, RecursionError):
        names = json.loads(names) if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"'{key.upper()}' should be a list of names, not {shown(names)}.")
    return tuple(dict.fromkeys(names))


def _project(instance: Instance) -> Project:
    script = instance.eval_script or ""
    line = _TEST_LINE.search(script)
    words = shlex.split(line[1]) if line else _usual_command(instance)
    env = [*_LOCALE, *_EXPORT.findall(script)]
    while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
        env.append((setting[1], setting[2]))
        words = words[1:]
    runner, arguments = _runner(words)
    return Project(runner, tuple(arguments), env=tuple(env), instance=instance)


def _runner(words: Sequence[str]) -> tuple[RunnerName, Sequence[str]]:
    names = [word.rpartition("/")[2] for word in words]
    while names and re.fullmatch(r"python[\d.]*|-m", names[0]):
        names, words = names[1:], words[1:]
    match names:
        case ["pytest" | "py.test", *_]:
            return "pytest", words[1:]
        case ["tox", *_] if "--" in words:
            return "pytest", words[words.index("--") + 1 :]
        case ["runtests.py", *_]:
            return "django", words[1:]
        case ["unittest", *_]:
            return "unittest", words[1:]
        case ["test", *_]:
            return "sympy", words[1:]
    raise ValueError(
        f"its 'eval_script' runs {shown(shlex.join(words))}. Proctor knows pytest, tox, unittest "
        "and the runners of Django and SymPy."
    )


def _usual_command(instance: Instance) -> list[str]:
    """For a row from before the harness kept its scripts in the data."""
    tests = [path for path in paths_in(instance.test_patch) if path.endswith(".py")]
    if instance.repo == "django/django":
        modules = (path.removeprefix("tests/").removesuffix(".py") for path in tests)
        return ["runtests.py", *_DJANGO_FLAGS, *(each.replace("/", ".") for each in modules)]
    if instance.repo == "sympy/sympy":
        return ["bin/test", "-C", "--verbose", *tests]
    return ["pytest", *tests]
