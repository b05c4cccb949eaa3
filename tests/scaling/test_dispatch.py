import threading
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from proctor._core.grade import Grade, Machine, Submission, Verdict
from proctor._core.job import Confinement
from proctor._core.task import Task
from proctor._graders.cluster import WORKERS_PER_ACTOR, merge, share_out
from proctor._graders.node import NodeLostError
from proctor._graders.nodes import NodeGrading


class Scripted:
    lanes = 1

    def __init__(self, grade):
        self.grade, self.name = grade, grade.__name__


def on_nodes(*scripts):
    return NodeGrading(list(map(Scripted, scripts)), lambda: None)


def submit(dispatcher, count):
    return [dispatcher.submit(Submission(Task("a", "a"), str(n))) for n in range(count)]


def test_work_that_a_lane_loses_is_graded_once_by_another():
    lost, graded = threading.Event(), []

    def dying(batch):
        lost.set()
        raise NodeLostError

    def healthy(batch):
        assert lost.wait(20)
        graded.extend(each.text for each in batch)
        return [Grade(Verdict.PASSED, each.text) for each in batch]

    with closing(on_nodes(healthy, dying)) as dispatcher:
        messages = [future.result(20).message for future in submit(dispatcher, 200)]
    assert messages == sorted(graded, key=int) == list(map(str, range(200)))


def test_with_no_lane_left_everything_is_unscored():
    def dying(batch):
        raise NodeLostError("gone")

    with closing(on_nodes(dying, dying)) as dispatcher:
        for _ in range(2):
            grades = [future.result(20) for future in submit(dispatcher, 100)]
            assert grades == [Grade(Verdict.HARNESS_ERROR, "gone")] * 100


@given(st.dictionaries(st.text(max_size=2), st.integers(0, 40)), st.none() | st.integers(1, 99))
def test_workers_fit_their_nodes(cpus, workers):
    actors = share_out(cpus, workers)
    assert sum(size for _, size in actors) == min(sum(cpus.values()), workers or 10**6)
    assert all(0 < size <= WORKERS_PER_ACTOR for _, size in actors)
    for node, count in cpus.items():
        assert sum(size for where, size in actors if where == node) <= count


def test_nodes_that_differ_are_named_and_the_weakest_confinement_is_recorded():
    strong = Machine(Confinement("bubblewrap", ("files", "pids")), {"go": "1.19", "c": "12"})
    weak = Machine(Confinement("landlock", ("files",), ("pids",)), {"go": "1.22", "c": "12"})
    assert merge({"a": strong, "b": strong}, []) == strong
    merged = merge({"a": strong, "b": weak}, [])
    assert merged.confinement == Confinement("bubblewrap | landlock", ("files",), ("pids",))
    assert merged.toolchains == {"go": "1.19 | 1.22", "c": "12"}
    assert len(merged.warnings) == 2
    assert "1.19 on a; 1.22 on b" in merged.warnings[1]
