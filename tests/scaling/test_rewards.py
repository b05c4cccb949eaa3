import functools
import json
import pickle

import pytest

from proctor._api.grader import Grader
from proctor._core.errors import HarnessError, InputError
from proctor._tasks.load import load_suite
from proctor.rewards import trl_reward, verl_reward

DOUBLE = {
    "language": "python",
    "cases": [{"input": "2", "output": "4"}, {"input": "3", "output": "6"}],
    "tests": None,
}
RIGHT = "```python\nprint(int(input()) * 2)\n```"
HALF_RIGHT = "```python\nprint(int(input()) ** 2)\n```"
# The task's own checker does not compile, which is no fault of the model's.
BROKEN = {**DOUBLE, "checker": "def"}


@pytest.fixture(scope="module")
def grader():
    with Grader(workers=2) as opened:
        yield opened


def as_trl_calls(function, completions, **columns):
    prompts = ["a"] * len(completions)
    return function(
        prompts=prompts, completions=completions, completion_ids=[], trainer_state=None, **columns
    )


def test_trl_with_tasks_in_a_column(grader):
    chat = [{"role": "assistant", "content": RIGHT}, {"role": "tool", "content": "no"}]
    completions = [chat, HALF_RIGHT, "", RIGHT]
    other = json.dumps({"language": "python", "cases": [{"input": "1", "output": "1"}]})
    tasks = [DOUBLE, DOUBLE, DOUBLE, other]
    assert as_trl_calls(trl_reward(grader=grader), completions, task=tasks) == [1, 0, 0, 0]
    partial = trl_reward(grader=grader, partial=True, column="spec")
    assert as_trl_calls(partial, completions, spec=tasks) == [1, 0.5, 0, 0]


def test_trl_with_a_suite_in_another_process():
    function = pickle.loads(pickle.dumps(trl_reward("humaneval-mini", grader={"workers": 1})))
    first, second, *_ = load_suite("humaneval-mini").tasks
    completions = [f"```python\n{first.reference}```"] * 2
    assert as_trl_calls(function, completions, task_id=[first.id, second.id]) == [1, 0]


def test_verl_with_its_own_ground_truth(grader):
    def reward(reply, **options):
        return verl_reward(
            data_source="taco",
            solution_str=reply,
            ground_truth=json.dumps({"inputs": ["2", ["3"]], "outputs": ["4", 6]}),
            extra_info={},
            reward_router_address=None,
            grader=grader,
            **options,
        )

    assert reward(RIGHT) == {"score": 1, "acc": 1, "unscored": 0}
    assert reward(HALF_RIGHT) == {"score": 0, "acc": 0, "unscored": 0}
    assert reward(HALF_RIGHT, partial=True) == {"score": 0.5, "acc": 0, "unscored": 0}


@pytest.mark.parametrize(
    "truth",
    [
        {"inputs": ['1\n"a"', '2\n"b"'], "outputs": ['["a", 1]', '["b", 2]']},
        {"inputs": [[1, "a"], [2, "b"]], "outputs": [[["a", 1]], [["b", 2]]]},
    ],
    ids=["lines of JSON", "wrapped results"],
)
@pytest.mark.parametrize(
    ("code", "score"),
    [
        ("def swap(a, b): return b, a", 1),
        ("def swap(a, b): return [b, 1]", 0.5),
        ("class Solution:\n    def swap(self, a, b): return b, a", 1),
    ],
    ids=["function", "half right", "method"],
)
def test_verl_with_a_function_to_call(grader, truth, code, score):
    reply, task = f"```python\n{code}\n```", {"fn_name": "swap", **truth}
    assert verl_reward("", reply, task, grader=grader, partial=True)["score"] == score


def test_a_harness_error_is_never_a_silent_zero(grader, caplog):
    with pytest.raises(HarnessError, match=r"1 of 2 samples.*checker"):
        as_trl_calls(trl_reward(grader=grader), [RIGHT] * 2, task=[DOUBLE, BROKEN])
    with pytest.raises(HarnessError):
        verl_reward("", RIGHT, BROKEN, grader=grader)
    warning = trl_reward(grader=grader, on_error="warn")
    assert as_trl_calls(warning, [RIGHT] * 2, task=[DOUBLE, BROKEN]) == [1, None]
    assert verl_reward("", RIGHT, BROKEN, grader=grader, on_error="warn")["unscored"] == 1
    assert caplog.text.count("were not graded") == 2


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"language": "python", "unit_tests": "assert 0"}, r"nothing to check|Did you mean"),
        ("HumanEval/0", "give the suite"),
        ({"inputs": ["1"], "outputs": []}, "1 inputs and 0 outputs"),
        ({"inputs": [], "outputs": [], "fn_name": "f"}, "nothing to check|empty"),
        ({"inputs": [1], "outputs": [1], "fn_name": "f"}, "list of arguments"),
    ],
)
def test_a_task_that_would_reward_anything_is_refused(grader, task, message):
    with pytest.raises(InputError, match=message):
        verl_reward("", RIGHT, task, grader=grader)


def test_trl_logs_the_reward_as_proctor(grader):
    function = trl_reward(grader=grader)
    # TRL looks through a partial for the name.
    assert not isinstance(function, functools.partial)
    assert function.__name__ == "proctor"


@pytest.mark.parametrize(
    "bad", ["not JSON", {"inputs": ["1"], "outputs": []}, {**DOUBLE, "language": "cobol"}, {}]
)
def test_one_bad_row_does_not_fail_a_batch(grader, bad):
    reward = trl_reward(grader=grader, on_error="warn")
    tasks = [DOUBLE, bad, bad, DOUBLE]
    assert as_trl_calls(reward, [RIGHT] * 3 + [HALF_RIGHT], task=tasks) == [1, None, None, 0]


def test_an_unknown_id_does_not_fail_a_batch(grader):
    first = load_suite("humaneval-mini").tasks[0]
    reward = trl_reward("humaneval-mini", grader=grader, on_error="warn")
    assert as_trl_calls(reward, [first.reference] * 2, task_id=[first.id, "gone"]) == [1, None]


def test_a_trainer_can_refuse_tasks_that_are_not_isolated(grader):
    tasks = [{"tests": "assert f(1) == 1"}] * 2 + [{"tests": "assert f(object())"}] * 2
    replies = ["def f(x): return x", ""] * 2
    reward = trl_reward(grader=grader, isolated_only=True, on_error="warn")
    assert as_trl_calls(reward, replies, task=tasks) == [1, 0, None, None]
    with pytest.raises(HarnessError, match="isolated_only"):
        verl_reward("", replies[0], tasks[2], grader=grader, isolated_only=True)


@pytest.mark.parametrize(("partial", "jobs"), [(False, 1), (True, 20)])
def test_a_binary_reward_stops_at_the_first_failure(grader, monkeypatch, partial, jobs):
    task = {"language": "python", "cases": [{"input": "3", "output": "6"}] * 20}
    verl_reward("", RIGHT, task, grader=grader)
    sandbox, started = grader._grading.sandbox, []
    run = sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda job: started.append(job) or run(job))
    assert verl_reward("", HALF_RIGHT, task, grader=grader, partial=partial)["score"] == 0
    assert len(started) == jobs
    started.clear()
    assert (
        verl_reward("", "```python\nprint(\n```", task, grader=grader, partial=partial)["score"]
        == 0
    )
    assert len(started) == 1


def test_a_suite_whose_licence_forbids_training_earns_one_warning(grader, caplog):
    row = {"name": "a", "language": "sh", "prompt": "f() {\n", "tests": "}\nf", "stop_tokens": []}
    reward = trl_reward(grader=grader, on_error="warn")
    as_trl_calls(reward, [RIGHT], task=[DOUBLE])
    assert "licence" not in caplog.text
    for _ in range(2):
        as_trl_calls(reward, ["f() { true; }"], task=[row])
    assert caplog.text.count("licence forbids") == 1
