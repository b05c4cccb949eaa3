"""Tests as people write them, in the keys of Proctor, PraisonAI Bench and InferenceBench."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from proctor._core.python_source import PYTHON_NAMES, is_code, parse
from proctor._core.task import Calls, Case, Match, Task
from proctor._harness.python.report import CONTEST
from proctor._tasks.benchmarks.python_tasks import from_prose, from_signature
from proctor._tasks.benchmarks.training_rows import (
    KIND_KEYS,
    is_call,
    streams_in,
    table_of_calls,
    with_inputs,
)
from proctor._tasks.checks import output_check
from proctor._tasks.formats.json_file import unless_json
from proctor._tasks.formats.schema import Count, Keys, Lowered, Seconds, Text, Word, checked, fault
from proctor._tasks.formats.values import (
    Bare,
    as_date,
    as_id,
    as_python,
    as_text,
    fields_of,
    is_null,
    key_of,
)
from proctor._tasks.native.conversation import read_messages
from proctor._tasks.native.environment import read_environment
from proctor._tasks.native.projects import ProjectKeys, with_project
from proctor._tasks.native.suite_folder import SuiteFolder


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lines(value: Any) -> str | None:
    """Test code may be given as a list of tests, or of its lines."""
    if not isinstance(value := unless_json(value, list), list | Mapping):
        return _check(value)
    if isinstance(value, Mapping) or not all(isinstance(line, str) for line in value):
        raise ValueError("should be code. Inputs and outputs go under 'cases' or 'calls'")
    return "\n".join(value)


def _test_lines(given: Any) -> tuple[int, ...]:
    """A list holds separate tests only if each of its items is whole Python."""
    items = unless_json(given, list)
    if not (isinstance(items, list) and len(items) > 1 and all(map(parse, items))):
        return ()
    return tuple(item.count("\n") + 1 for item in items)


def _tags(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else _listed(value)


def _check(value: Any) -> str | None:
    """A check that was lost to YAML's syntax would pass every answer."""
    if isinstance(value, Bare) and is_null(value):
        raise ValueError("has no value. Remove it, or put text such as null or #fff in quotes")
    return None if value is None else as_text(value)


_Items = Annotated[tuple[Any, ...], BeforeValidator(_listed)]


class _Case(Keys):
    input: Text | None = None
    output: Text | None = None

    foreign = frozenset({*KIND_KEYS, "fn_name"})
    nullable = frozenset({"input", "output"})


class _Call(Keys):
    args: _Items = ()
    returns: Any

    nullable = frozenset({"returns"})


class Defaults(ProjectKeys):
    """What a suite's `config` can set for all of its tests."""

    language: Annotated[str, Lowered] | None = None
    model: Word | None = None
    match: Annotated[Match, Lowered] | None = None
    timeout: Seconds | None = None
    memory: Count | None = None
    shared_process: bool = False
    prelude: Text | None = None
    environment: Any = None
    show_tests: bool = False


class _Test(Defaults):
    name: Word | None = None
    # Text, or a list of messages.
    prompt: Any
    starter: Text | None = None
    entry_point: Word | None = None
    tests: Annotated[str | None, BeforeValidator(_lines)] = None
    expected: Annotated[str | None, BeforeValidator(_check)] = None
    cases: Annotated[_Items, BeforeValidator(lambda value: unless_json(value, list | dict))] = ()
    calls: _Items = ()
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = Task.tolerance
    checker: Text | None = None
    rubric: Text | None = None
    reference: Any = None
    tags: Annotated[tuple[Word, ...], BeforeValidator(_tags)] = ()
    date: Annotated[str, BeforeValidator(as_date)] | None = None
    # InferenceBench's names for `name` and `reference`.
    task_id: Annotated[str, BeforeValidator(as_id)] | None = None
    canonical_solution: Text | None = None

    # The last four are read by `with_inputs`.
    foreign = frozenset({"description", "inputs", "outputs", "fn_name", "assert_case"})
    nullable = frozenset({"expected", "tests"})


KEYS = frozenset(_Test.model_fields) | {"inputs", "outputs", "fn_name"}


def task_from_test(
    row: Mapping[str, Any],
    number: int,
    defaults: Mapping[str, Any],
    ignored: set[str],
    around: SuiteFolder,
) -> Task:
    if streams := streams_in(fields_of(row).get("tests")):
        row = {key: value for key, value in row.items() if key_of(key) != "tests"} | streams
    test = checked(_Test, row, ignored)
    test = test.model_copy(update={k: defaults[k] for k in defaults.keys() - test.model_fields_set})
    messages = read_messages(row, test.prompt, ignored)
    test.prompt = messages[-1].content if messages else _prompt_text(row, test.prompt)
    _check_together(test, row)
    fields = fields_of(row)
    tables = [case for case in test.cases if isinstance(case, Mapping) and "inputs" in case]
    called = [case for case in test.cases if is_call(case) and "inputs" not in case]
    others = set(map(id, (*tables, *called)))
    task = Task(
        id=test.task_id or test.name or f"test_{number}",
        prompt=test.prompt,
        language=test.language or ("python" if test.calls or test.prelude else None),
        starter=test.starter or "",
        entry_point=test.entry_point or None,
        tests=test.tests,
        shared_process=test.shared_process,
        cases=tuple(_case(case, test, ignored) for case in test.cases if id(case) not in others),
        calls=_calls(test, ignored),
        tolerance=test.tolerance,
        # Every output contains the empty text, so it checks nothing.
        expected=test.expected if test.match == "exact" else test.expected or None,
        match=test.match or _implied_match(test),
        checker=test.checker or None,
        rubric=test.rubric or None,
        reference=_reference(row, test) or test.canonical_solution or None,
        timeout=test.timeout,
        memory=test.memory,
        model=test.model or None,
        tags=tuple(filter(None, test.tags)),
        messages=messages,
        test_lines=_test_lines(fields.get("tests")),
        prelude=CONTEST if key_of(test.prelude) == CONTEST else test.prelude or "",
        date=test.date,
        show_tests=test.show_tests,
        environment=read_environment(row, test.environment, around),
    )
    tables += [table_of_calls(called, task)] if called else []
    for table in [*tables, fields] if fields.keys() & {"inputs", "outputs"} else tables:
        task = with_inputs(task, table)
    task = with_project(_with_line_feeds(task), test, row, around)
    ignored.update(_idle_keys(task, fields))
    if test.task_id and test.tests and test.language in (None, "python"):
        return _from_inferencebench(replace(task, language="python"))
    return task


def _with_line_feeds(task: Task) -> Task:
    """On Linux a program would read the CR of each line. `match: exact` asks for every byte."""
    if task.match == "exact" or not any("\r\n" in case.input for case in task.cases):
        return task
    cases = (replace(case, input=case.input.replace("\r\n", "\n")) for case in task.cases)
    return replace(task, cases=tuple(cases))


def _implied_match(test: _Test) -> Match | None:
    """A tolerance asks for numbers to be compared. Any other than the default says so itself."""
    is_stated = "tolerance" in test.model_fields_set and test.tolerance == Task.tolerance
    return "float" if is_stated and not test.calls and (test.cases or test.expected) else None


def _prompt_text(row: Mapping[str, Any], prompt: Any) -> str:
    try:
        return "" if prompt == [] else as_text(prompt)
    except ValueError as error:
        raise fault(row, "prompt", f"{error}.") from None


def _reference(row: Mapping[str, Any], test: _Test) -> str | None:
    """A project's may be a mapping, which `with_project` reads."""
    is_files = (test.runner or test.command) and isinstance(test.reference, Mapping)
    try:
        return None if test.reference is None or is_files else as_text(test.reference)
    except ValueError as error:
        raise fault(row, "reference", f"{error}.") from None


def _idle_keys(task: Task, given: Mapping[str, Any]) -> set[str]:
    """The test's own keys that none of its checks reads."""
    output = output_check(task)
    compares = bool(output and not output.is_empty and not task.checker)
    used = {
        "match": compares,
        "tolerance": bool(task.calls or (compares and output and output.match == "float")),
        "shared_process": bool(task.tests),
        "repo": task.files is not None,
        **dict.fromkeys(("starter", "entry_point", "prelude"), not task.project),
    }
    return {key for key, is_used in used.items() if not is_used and not is_null(given.get(key))}


def _from_inferencebench(task: Task) -> Task:
    return from_signature(task) if is_code(task.prompt) else from_prose(task, task.prompt)


def _check_together(test: _Test, row: Mapping[str, Any]) -> None:
    for key in ("prompt", "tests"):
        if (text := getattr(test, key)) is not None and not text.strip():
            raise fault(row, key, "is empty.")
    if test.calls and not (test.entry_point and test.language in (None, *PYTHON_NAMES)):
        raise fault(row, "calls", "needs a Python task with an 'entry_point' to call.")
    if test.prelude and test.language not in (None, *PYTHON_NAMES):
        raise fault(row, "prelude", f"is Python, and this task is in {test.language}.")
    if test.match == "chrf" and not (test.expected and test.language in (None, "text")):
        raise fault(row, "match", "is chrf, which needs an 'expected' text and the language text.")
    if test.match == "regex" and test.expected:
        _check_pattern(row, "expected", test.expected)


def _check_pattern(row: Mapping[str, Any], key: str, pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise fault(row, key, f"is not a regular expression: {error}.") from None


def _case(value: Any, test: _Test, ignored: set[str]) -> Case:
    match value:
        # Data sets have hundreds to a task, and checking each in full would outweigh grading it.
        case {"input": str(), "output": str()} if len(value) == 2 and test.match != "regex":
            return Case(str(value["input"]), str(value["output"]))
    case = checked(_Case, value, ignored)
    if case.output is None and not test.checker:
        raise fault(value, "output", "is missing. A case needs it, unless there is a 'checker'.")
    if test.match == "regex" and case.output:
        _check_pattern(value, "output", case.output)
    return Case(case.input or "", case.output or "")


def _calls(test: _Test, ignored: set[str]) -> tuple[Calls, ...]:
    calls = [checked(_Call, call, ignored) for call in test.calls]
    if not calls:
        return ()
    arguments, results = [list(call.args) for call in calls], [call.returns for call in calls]
    return (Calls("cases", as_python(arguments), as_python(results)),)
