"""A suite's identity, and finding its tasks by the ids that other tools write."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable

from proctor._core.project import Tree
from proctor._core.serial import without_defaults
from proctor._core.task import Calls, Suite, SuiteInfo, Task
from proctor._tasks.packing import packed, size_of_cases, unpacked
from proctor._trees.trees import digest_of

# In characters. Large cases go into a blob, and all but small ones once memory has its share.
_LARGE_CASES, _SMALL_CASES, _CASES_IN_MEMORY = 1 << 20, 1 << 12, 1 << 25


def suite_of(id: str, tasks: Iterable[Task], *, pack: bool = False) -> Suite:
    """Its hash is the same wherever its tasks keep their cases and files."""
    digest = hashlib.sha256()
    kept, room = [], _CASES_IN_MEMORY
    for task in tasks:
        whole, size = unpacked(task), size_of_cases(task)
        # Piece by piece is slower, and needs no second copy of a large task.
        large = task.packed or size > _LARGE_CASES
        for piece in _ENCODER.iterencode(whole) if large else [_ENCODER.encode(whole)]:
            digest.update(piece.encode())
        if pack and size > (_LARGE_CASES if room > 0 else _SMALL_CASES):
            task = packed(task)
        room -= size_of_cases(task)
        kept.append(task)
        del whole, task
    return Suite(SuiteInfo(id, digest.hexdigest(), len(kept)), tuple(kept))


def _hashed(value: object) -> dict[str, object]:
    if isinstance(value, Tree):
        return {"blob": digest_of(value)}
    # Released hashes spell one default out, and take a list of tests as its lines alone.
    fields = ({"results": None} if isinstance(value, Calls) else {}) | without_defaults(value)
    fields.pop("test_lines", None)
    # It changes what a model is told, and no verdict.
    fields.pop("show_tests", None)
    # Clones differ in their tags.
    fields.pop("version", None)
    return fields


_ENCODER = json.JSONEncoder(sort_keys=True, default=_hashed)


def task_finder(suite: Suite) -> Callable[[str | int], Task | None]:
    """`Mbpp/2` is also found as `mbpp/2`, `"2"` and `2`, where that fits no other task."""
    exact = {task.id: task for task in suite.tasks}
    spellings = [(spelling, task) for task in suite.tasks for spelling in _spellings(task.id)]
    uses = Counter(spelling for spelling, _ in spellings)
    loose = {spelling: task for spelling, task in spellings if uses[spelling] == 1}
    return lambda id: exact.get(str(id)) or loose.get(str(id).strip().casefold())


def _spellings(id: str) -> set[str]:
    number = id.rpartition("/")[2]
    return {id.casefold(), number} if number.isdecimal() else {id.casefold()}
