"""Other harnesses' files, as rows of a samples file. A verdict of theirs becomes `published`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from proctor._core.task import Suite, Task
from proctor._tasks import limits
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.values import Row, as_id, list_field, shown
from proctor._tasks.suite import task_finder

_Sample = dict[str, Any]
_OUTPUTS = ("patch", "completion", "solution", "reply", "attempts", "full_output")


class Foreign:
    def __init__(self, suite: Suite, *, extract: bool) -> None:
        self._extract, self._find = extract, task_finder(suite)
        self._tasks = list(suite.tasks)
        if suite.listed_by_id:
            self._tasks.sort(key=lambda task: task.id)
        # How many tasks a file without ids has covered.
        self.unnamed = 0

    def samples(self, value: Any) -> list[Any]:
        """Raises ValueError. A row of Proctor's own stays as it is."""
        match value:
            case [*programs] if all(isinstance(each, str) for each in programs):
                return self._from_bigcode(programs)
            case {"task_id": _}:
                return [value]
            case {"instance_id": id, "model_patch": patch, **rest}:
                # SWE-bench's predictions, where null means that the agent gave up.
                kept = {name: rest[name] for name in rest if name not in _OUTPUTS}
                return [{"task_id": id, "patch": patch or "", **kept}]
            case {} if value and all(map(_is_prediction, value.values())):
                keyed = ({"instance_id": id, **row} for id, row in value.items())
                return [sample for row in keyed for sample in self.samples(row)]
            case {"eval": {**results}}:
                return [
                    s for id, each in results.items() for s in self._from_evalplus(str(id), each)
                ]
            case {"question_id": _, "code_list": _} | {"question_id": _, "output_list": _}:
                return self._from_livecodebench(value)
            case {"name": _, "prompt": _} if value.keys() & {"completions", "results"}:
                return self._from_multipl_e(value)
            case {"doc": {}, "filtered_resps": [_, *_]}:
                return self._from_lm_eval(value)
        return [value]

    def _from_bigcode(self, programs: list[str]) -> list[_Sample]:
        if self.unnamed == len(self._tasks):
            raise ValueError(
                f"the file has more lists than the suite's {self.unnamed:,} tasks. Each list "
                "stands for one task, in the suite's order. Is this file for another suite?"
            )
        task, self.unnamed = self._tasks[self.unnamed], self.unnamed + 1
        return [_program(task.id, task, program) for program in programs]

    def _from_evalplus(self, id: str, results: Any) -> list[_Sample]:
        if not isinstance(results, list) or not all(isinstance(each, dict) for each in results):
            raise ValueError("these results of EvalPlus's hold no code. Grade their samples file.")
        task = self._find(id)
        has_plus = task is not None and any(calls.name == "plus" for calls in task.calls)
        statuses = ("base_status", "plus_status")[: 1 + has_plus]
        return [
            {"task_id": id, "solution": each.get("solution")}
            | _verdict(
                all(each[s] == "pass" for s in statuses) if all(map(each.get, statuses)) else None
            )
            for each in results
        ]

    def _from_livecodebench(self, row: Mapping[str, Any]) -> list[_Sample]:
        is_raw = bool(row.get("output_list")) and (self._extract or "code_list" not in row)
        texts = list_field(row, "output_list" if is_raw else "code_list", str)
        verdicts = dict(enumerate(list_field(row, "graded_list", bool)))
        return [
            {"task_id": row["question_id"], "reply" if is_raw else "solution": text}
            | _verdict(verdicts.get(number))
            for number, text in enumerate(texts)
        ]

    def _from_multipl_e(self, row: Mapping[str, Any]) -> list[_Sample]:
        id, prompt = as_id(row["name"]), str(row["prompt"])
        task, tests = self._find(id), f"\n{row.get('tests')}"
        completions = (each.removeprefix(prompt) for each in list_field(row, "completions", str))
        return [_program(id, task, prompt + each) for each in completions] or [
            _program(id, task, str(each.get("program")).removesuffix(tests))
            | _verdict(each.get("status") == "OK" and not each.get("exit_code"))
            for each in list_field(row, "results", dict)
        ]

    def _from_lm_eval(self, row: Mapping[str, Any]) -> list[_Sample]:
        if (id := row["doc"].get("task_id", row["doc"].get("name"))) is None:
            raise ValueError(f"this 'doc' has no 'task_id'. It has {shown(list(row['doc']), 200)}.")
        first = row["filtered_resps"][0]
        programs = first if isinstance(first, list) else [first]
        # With several samples, the figure is their mean.
        score = row.get("pass@1", row.get("pass_at_1"))
        verdict = _verdict(bool(score) if score in (0, 1) else None)
        return [{"task_id": id, "solution": program} | verdict for program in programs]


def _program(id: str, task: Task | None, program: str) -> _Sample:
    """Where the tests' own text ends the function, the program lacks that end."""
    return {"task_id": id, "solution": program + (task.closing if task else "")}


def _is_prediction(row: object) -> bool:
    return isinstance(row, dict) and "model_patch" in row


def _verdict(passed: bool | None) -> _Sample:
    return {} if passed is None else {"published": passed}


def evalplus_programs(folder: Path) -> Iterator[Row]:
    """A folder for each task, such as HumanEval_0, holds 0.py, 1.py and so on."""
    for path in in_order(folder.glob("*/*.py")):
        code = read_text(path, limits.REPLY_CHARACTERS)
        yield Row(str(path), {"task_id": path.parent.name.replace("_", "/"), "solution": code})


def multipl_e_files(folder: Path) -> list[Path]:
    """One for each task. Its results hold its programs too."""
    files = in_order(path for path in folder.iterdir() if path.name.endswith((".json", ".json.gz")))
    chosen: dict[str, Path] = {}
    for path in files:
        task = path.name.partition(".")[0]
        chosen[task] = path if ".results." in path.name else chosen.get(task, path)
    return [path for task, path in chosen.items() if task]


def in_order(paths: Iterable[Path]) -> list[Path]:
    """2 comes before 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), str(path)))
