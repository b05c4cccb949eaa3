import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from proctor._api.grader import Grader
from proctor._core.errors import InputError
from proctor._core.grade import Submission, Verdict
from proctor._core.task import Task
from proctor._graders.batch import Batch
from proctor._tasks.load import load_suite


def task(number):
    return {"name": "f", "prompt": "f", "language": "python", "tests": f"assert f() == {number}"}


def returning(number, before=""):
    return {"task_id": "f", "solution": f"{before}\ndef f(): return {number}"}


@pytest.fixture(scope="module")
def grader():
    with Grader(workers=2) as opened:
        yield opened


def test_a_named_suite(grader):
    tasks = load_suite("humaneval-mini").tasks
    samples = [{"task_id": task.id, "solution": task.reference} for task in tasks]
    samples.append({"task_id": tasks[0].id, "reply": "I cannot."})
    verdicts = [grade.verdict for grade in grader.grade("humaneval-mini", iter(samples))]
    assert verdicts == ["passed"] * 5 + ["no_code"]
    assert grader.grade("humaneval-mini", []) == []


def test_threads_and_coroutines_each_get_their_own_grades(grader):
    samples = [returning(number) for number in range(8)]

    async def together():
        return await asyncio.gather(*(grader.grade_async([task(n)], samples) for n in range(8)))

    with ThreadPoolExecutor(8) as pool:
        from_threads = pool.map(lambda n: grader.grade([task(n)], samples), range(8))
        batches = [*asyncio.run(together()), *from_threads]
    for n, grades in enumerate(batches):
        assert [grade.passed for grade in grades] == [other == n % 8 for other in range(8)]


def test_the_deadline_keeps_what_is_graded_and_drops_the_queue(grader):
    grader.grade([task(1)], [returning(1)] * 4)
    slow = [returning(n, "import time; time.sleep(2)") for n in range(40)]
    first, *late = grader.grade([task(1)], [returning(1), *slow], deadline=1.5)
    assert first.passed
    assert {(grade.verdict, grade.score) for grade in late} == {(Verdict.HARNESS_ERROR, None)}
    # The queue would take 40 s.
    assert grader.grade([task(1)], [returning(1)], deadline=20)[0].passed


def test_the_deadline_covers_a_slow_toolchain_and_does_not_block_the_loop():
    release = threading.Event()

    class Stuck:
        def prepare(self, tasks):
            release.wait(20)

        def submit(self, submission):
            return Future()

    async def main():
        batch = Batch(Stuck(), 1, lambda: [Submission(Task("a", "a"), "")])
        waiting = asyncio.create_task(batch.grades_async(0.2))
        await asyncio.sleep(0)
        assert not waiting.done()
        return await waiting

    [grade] = asyncio.run(main())
    release.set()
    assert "deadline" in grade.message


def test_bad_input_raises(grader):
    with pytest.raises(InputError, match="sample 1"):
        grader.grade([task(1)], [{"task_id": "g", "reply": ""}])
    with pytest.raises(InputError, match="no suite"):
        asyncio.run(grader.grade_async("humaneval-maxi", []))
    with pytest.raises(InputError, match="deadline"):
        grader.grade([task(1)], [], deadline=-1)
    with pytest.raises(InputError, match="Choose one"):
        Grader(url="http://127.0.0.1:1", ray="local")
