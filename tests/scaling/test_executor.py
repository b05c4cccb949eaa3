import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from programs import need_for

from proctor._core.job import Job, Limits
from proctor._core.once import Once
from proctor._core.stopping import Stop, Stopped, current_stop
from proctor._graders import executor
from proctor._graders.executor import Caller, FairExecutor
from proctor._sandbox import open_sandbox


@pytest.fixture
def pool():
    opened = FairExecutor(1, "test")
    yield opened
    opened.cancel_all()
    opened.join()


def pause(seconds, began=None):
    """Work that can be stopped."""
    woken = threading.Event()
    with current_stop().calling(woken.set):
        if began:
            began.set()
        woken.wait(seconds)
    return seconds


def occupy(pool, caller):
    began = threading.Event()
    turn = pool.submit(caller, partial(pause, 60, began))
    assert began.wait(20)
    return turn


def test_a_client_gains_nothing_by_many_programs(pool, monkeypatch):
    monkeypatch.setattr(executor, "_STALL_SECONDS", 60)
    first, order = occupy(pool, Caller("other")), []
    callers = [Caller("many", str(n)) for n in range(20)] + [Caller("one")]
    turns = [pool.submit(each, partial(order.append, each.client)) for each in callers]
    first.cancel()
    for turn in turns:
        turn.result(20)
    assert order.index("one") == 1


def test_one_caller_gets_no_more_threads_than_there_are_workers(pool, monkeypatch):
    monkeypatch.setattr(executor, "_STALL_SECONDS", 0)
    occupy(pool, Caller())
    second = pool.submit(Caller(), int)
    assert pool.submit(Caller("other"), int).result(20) == 0
    assert not second.done()


def test_work_that_keeps_giving_way_still_ends_with_its_own_result(pool, monkeypatch):
    monkeypatch.setattr(executor, "_FIRST_SLICE_SECONDS", 0.02)
    occupy(pool, Caller("endless"))
    starts = []

    def work(seconds):
        starts.append(seconds)
        return pause(seconds)

    turns = [pool.submit(Caller(str(each)), partial(work, each)) for each in (0.3, 0.31)]
    assert [turn.result(20) for turn in turns] == [0.3, 0.31]
    assert len(starts) > 2


def test_nothing_is_kept_of_callers_that_are_done(pool):
    turns = [
        pool.submit(Caller(str(n % 3), str(n % 7)), partial(time.sleep, 0)) for n in range(500)
    ]
    for turn in turns[::2]:
        turn.cancel()
    assert [turn.result(20) for turn in turns[1::2]] == [None] * 250
    pool.join()
    assert (pool._queues, pool._clients) == ({}, {})


def under(stop, work, *arguments):
    with stop.applied():
        return work(*arguments)


def test_a_wait_for_anothers_work_can_be_stopped():
    once, began, holder, waiter = Once(), threading.Event(), Stop(), Stop()
    with ThreadPoolExecutor(1) as threads:
        threads.submit(under, holder, once.get, "key", partial(pause, 30, began))
        assert began.wait(20)
        waiter.set()
        with pytest.raises(Stopped):
            under(waiter, once.get, "key", int)
        holder.set()
    assert once.get("key", lambda: "afresh") == "afresh"


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock", "none"])
def test_every_sandbox_stops_both_jobs_of_a_pair(backend, sleeper):
    need_for(backend)
    job, stop = Job(sleeper.argv, limits=Limits(30)), Stop()
    with closing(open_sandbox(backend)) as sandbox, ThreadPoolExecutor(1) as threads:
        running = threads.submit(under, stop, sandbox.run_pair, job, job)
        sleeper.wait_for(2)
        stop.set()
        assert isinstance(running.exception(20), Stopped)
        sleeper.wait_for(0)
        assert sandbox.run(Job(("/bin/echo", "well"))).stdout == b"well\n"
