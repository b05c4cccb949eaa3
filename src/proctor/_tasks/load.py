"""Loading a suite by name or from a file."""

import difflib
import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

from proctor._core.errors import PREPARE_COMMAND, InputError, NotPreparedError, missing_extra
from proctor._core.task import Suite
from proctor._tasks import limits
from proctor._tasks.benchmarks.catalogue import SUITES, NamedSuite
from proctor._tasks.benchmarks.polyglot import is_polyglot, read_polyglot
from proctor._tasks.formats.fields import Fields, FieldsOption, parse_fields
from proctor._tasks.formats.files import joined, read_lines
from proctor._tasks.formats.json_file import json_rows
from proctor._tasks.formats.parquet_file import is_parquet, parquet_rows
from proctor._tasks.formats.values import Row, key_of, shown
from proctor._tasks.index import indexed
from proctor._tasks.native.suite_folder import SuiteFolder
from proctor._tasks.packing import blobs_of
from proctor._tasks.progress import with_progress
from proctor._tasks.rows import TaskReader
from proctor._tasks.suite import suite_of


def load_suite(
    name_or_path: str | os.PathLike[str], *, field: FieldsOption = None, prepare: bool = False
) -> Suite:
    """A named suite, or the suite in a YAML, JSON, JSON Lines or Parquet file.

    A folder holds Harbor tasks, or is a checkout of Aider's polyglot benchmark.
    `field` maps a task's keys to a data set's columns. `prepare` clones the repositories that
    tasks name by URL.
    """
    typed, fields = os.fspath(name_or_path), parse_fields(field)
    name = typed.lower().removeprefix("code.generation.")
    if name in SUITES:
        return _load_named(name, SUITES[name], fields)
    path = Path(os.path.expanduser(typed))
    path = path.parent if path.name == "task.toml" else path
    if os.path.exists(path) and (not path.is_dir() or is_polyglot(path) or _is_harbor(path)):
        try:
            return _load_files([path], fields, prepare)
        except NotPreparedError as error:
            command = shlex.join(["proctor", "prepare", typed])
            raise NotPreparedError(str(error).replace(PREPARE_COMMAND, command)) from None
    from proctor._tasks.names import named_suites

    suites, warnings = named_suites()
    if name in suites:
        return _load_named(name, suites[name], fields)
    close = difflib.get_close_matches(name, suites, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else "`proctor suites` lists the names."
    raise InputError(" ".join([f"There is no suite or file named {typed!r}.", hint, *warnings]))


def as_suite(suite: Suite | str | os.PathLike[str], options: Mapping[str, Any]) -> Suite:
    if not isinstance(suite, Suite):
        return load_suite(suite, field=options.get("field"), prepare=bool(options.get("prepare")))
    if options.get("field"):
        raise InputError("This suite is already loaded. Give `field` to `load_suite`.")
    return suite


def _load_named(name: str, named: NamedSuite, fields: Fields) -> Suite:
    paths = [each if isinstance(each, Path) else each.fetch() for each in named.sources]
    if name.startswith("swe-bench") and not find_spec("pyarrow"):
        from proctor._roots.lent import fetched

        sys.path.append(str(fetched("pyarrow", ">=16", str(missing_extra("parquet", name)))))
    suite = _load_files(paths, fields)
    if named.keep or named.environment:
        tasks = filter(named.keep, suite.tasks)
        kept = suite_of(
            name, (replace(t, environment=named.environment or t.environment) for t in tasks)
        )
        suite = replace(suite, info=kept.info, tasks=kept.tasks)
    info = replace(
        suite.info,
        id=name,
        description=named.description or suite.info.description,
        licence=named.licence,
        citation=named.citation,
        leaderboard=named.leaderboard or suite.info.leaderboard,
    )
    origins = {blob: (name,) for task in suite.tasks for blob in blobs_of(task) if name in SUITES}
    return replace(suite, info=info, origins={**suite.origins, **origins})


def _is_harbor(folder: Path) -> bool:
    from proctor._tasks.harbor.folders import task_folders

    return bool(task_folders(folder))


def _load_files(paths: Sequence[Path], fields: Fields, may_clone: bool = False) -> Suite:
    if is_polyglot(paths[0]):
        return read_polyglot(paths[0])
    if paths[0].is_dir():
        from proctor._tasks.harbor.folders import read_harbor

        return read_harbor(paths[0])
    reader = TaskReader(fields, around=SuiteFolder(paths[0].parent, may_clone))
    return indexed(paths, fields, lambda: _read_files(paths, reader))


def _read_files(paths: Sequence[Path], reader: TaskReader) -> Suite:
    path, rows = paths[0], with_progress(paths, chain.from_iterable(map(rows_of, paths)))
    first = list(islice(rows, 1))
    if first and not reader.fields and _is_document(first[0]):
        if second := next(rows, None):
            raise InputError(f"{second.place}: a second suite starts here. Keep one in a file.")
        suite = _from_document(path, first[0], reader)
    else:
        # Popped, so that nothing holds on to it.
        rows = chain((first.pop() for _ in range(len(first))), rows)
        suite = suite_of(_stem(path), reader.tasks(rows, {}), pack=True)
    if not suite.tasks:
        raise InputError(f"{path} holds no tests.")
    keys, untested = ", ".join(map(shown, sorted(reader.ignored)[:12])), reader.untested
    warnings = [f"{path}: these keys have no effect: {keys}."] if keys else []
    if untested:
        warnings.append(f"Rows with no tests are left out: {len(untested):,}, from {untested[0]}.")
    return replace(
        suite,
        info=replace(suite.info, leaderboard=reader.leaderboard),
        sampling=reader.sampling | dict(suite.sampling),
        sources=(
            *(str(each.resolve()) for each in paths),
            *suite.sources,
            *map(str, reader.around.sources),
        ),
        warnings=(*warnings, *reader.around.notes),
        origins=reader.around.origins,
        listed_by_id=reader.listed_by_id,
    )


def rows_of(path: Path) -> Iterator[Row]:
    if is_parquet(path):
        return parquet_rows(path)
    suffix, lines = Path(path.name.lower().removesuffix(".gz")).suffix, read_lines(path)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_rows(path, lines)
    start = next(lines, "")
    lines = chain([start], lines)
    if suffix not in (".yaml", ".yml") and start.lstrip().startswith(("{", "[")):
        return json_rows(path, lines)
    from proctor._tasks.formats.yaml_file import yaml_rows

    return iter(yaml_rows(path, joined(path, lines, limits.YAML_BYTES, "YAML. Use JSON Lines")))


def _is_document(row: Row) -> bool:
    """Whether it holds tests, rather than being one."""
    if not isinstance(row.value, dict):
        return False
    fields = {key_of(key): value for key, value in row.value.items()}
    of_a_task = {"prompt", "task_id", "test_list", "cases", "calls", "question_id", "instance_id"}
    if fields.keys() & of_a_task:
        return False
    if fields.keys() & {"config", "benchmark_id", "dataset"} or fields.keys() == {"tests"}:
        return True
    # Under any key, so that a misspelt `tests` gets its suggestion.
    lists = (value for value in fields.values() if isinstance(value, list))
    return any(isinstance(item, dict) for each in lists for item in each)


def _from_document(path: Path, row: Row, reader: TaskReader) -> Suite:
    from proctor._tasks.native.documents import read_spec, read_tests

    if {"benchmark_id", "dataset"}.isdisjoint(map(key_of, row.value)):
        document = read_tests(path, row, reader.ignored, reader.around)
    else:
        document = read_spec(path, row, reader.ignored)
    rows = document.rows
    file, own = (rows, []) if isinstance(rows, Path) else (document.include, rows)
    tasks = reader.tasks(chain(own, rows_of(file) if file else ()), document.defaults)
    suite = suite_of(document.id or _stem(path), tasks, pack=True)
    return replace(
        suite,
        info=replace(suite.info, version=document.version, description=document.description),
        sampling=document.sampling,
        ks=document.ks,
        sources=(str(file.resolve()),) if file else (),
    )


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
