"""The solution's process: makes each call, and sends its result. It never holds a right one.

A table's results are short, and go to Proctor. A task's `calls` may have long ones, and stream
to a comparer that answers each.
"""

import marshal
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from signal import ITIMER_PROF, setitimer
from typing import Any, NamedTuple

from proctor._harness.python import frames, program, report
from proctor._harness.python.calls import results
from proctor._harness.python.codec import Exchange

LONGEST_IN_TABLE = 1 << 16
_CONTEST_RECURSION_LIMIT = 200_000

_Call = Callable[[], object]


class Order(NamedTuple):
    """What to call: a table, or else the entry point on the arguments in standard input."""

    entry_point: str | None
    # Whether a call that fails is the last.
    fail_fast: bool
    # Code that defines `calls`, which yields a function for each call.
    table: Any = None
    defaults: program.Defaults = ()
    is_contest: bool = False
    # The CPU time for loading the solution, and then for each call.
    allowances: tuple[float, ...] = ()


def load_function(source: str, prelude: str, name: str, contest: bool) -> Any:
    names = vars(program.load_solution(source, prelude))
    try:
        # Contests ask for a method, and a function of its name is then a helper or an import.
        if (contest or name not in names) and hasattr(names.get("Solution"), name):
            return getattr(names["Solution"](), name)
    except BaseException as error:
        report.crash(error)
    if name not in names:
        report.conclude("runtime_error", f"The solution does not define {name}")
    return names[name]


def main(payload: bytes) -> None:
    source, prelude, fields = marshal.loads(payload)
    order = Order(*fields)
    calls, send = (_tabled, _report) if order.table else (_streamed, _stream)
    try:
        for call in calls(source, prelude, order):
            try:
                result = call()
            except Exception as error:
                if isinstance(error, MemoryError) or (order.table and order.fail_fast):
                    raise
                descriptor = report.REPORT_FD if order.table else frames.CHANNEL_FD
                frames.send(results.raised_frame(report.describe(error)), descriptor)
            else:
                send(result)
    except BaseException as error:
        report.crash(error)
    report.leave(0)


def _tabled(source: str, prelude: str, order: Order) -> Iterator[_Call]:
    names = vars(program.load_solution(source, prelude, order.entry_point))
    program.supply(names, order.defaults)
    own: dict[str, Callable[[], Iterator[_Call]]] = {}
    exec(order.table, names, own)
    return own["calls"]()


def _streamed(source: str, prelude: str, order: Order) -> Iterator[_Call]:
    given = frames.take_input()
    if order.is_contest:
        sys.setrecursionlimit(_CONTEST_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
    # Its signal ends the process, even inside a built-in that never returns.
    setitimer(ITIMER_PROF, order.allowances[0])
    function = load_function(source, prelude, order.entry_point or "", order.is_contest)
    for seconds in order.allowances[1:]:
        setitimer(ITIMER_PROF, 0)
        arguments = results.value_of(frames.read_frame(given) or b"")
        setitimer(ITIMER_PROF, seconds)
        yield partial(function, *arguments)
        # Else it would start on a call that may never end, though the verdict is settled.
        if order.fail_fast and os.read(frames.CHANNEL_FD, 1) != results.GO_ON:
            return


def _report(result: object) -> None:
    frames.send(_short_frame(result), report.REPORT_FD)


def _short_frame(result: object) -> bytes:
    try:
        if len(body := Exchange().encode(result)) <= LONGEST_IN_TABLE:
            return frames.frame(frames.VALUE, body)
    except (TypeError, RecursionError):
        pass
    return frames.frame(frames.NOT_DATA, b"")


def _stream(result: object) -> None:
    setitimer(ITIMER_PROF, 0)
    if digest := results.digest_frame(result):
        frames.send(digest)
        if os.read(frames.CHANNEL_FD, 1) == results.ENOUGH:
            return
    frames.send(results.value_frame(result))


# The interpreter tunes code that has run a few times. Done here, no fork has to do it again.
for _ in range(16):
    _short_frame([(0, "", 0.0), [True]])
