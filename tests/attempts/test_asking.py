"""When a model is asked again, and what that costs."""

import signal
import subprocess
import threading

import pytest
from command_line import PROCTOR
from command_line import proctor as command
from conversations import asked, attempt_of, by_attempt, counting, returning, verdicts
from scripted_server import Answer, Refusal, ScriptedServer

import proctor
from proctor._store import reader

WRONG, PASSED = "wrong_answer", "passed"
WITHIN_THREE = [[PASSED], [WRONG, PASSED], [WRONG, WRONG, PASSED], [WRONG] * 3]
# Each reply costs a dollar.
PRICE = (0, 50_000)


@pytest.mark.parametrize("whole_characters", [reader.WHOLE_CHARACTERS, 0])
def test_a_sample_ends_at_its_first_pass_or_its_last_attempt(
    numbers, whole_characters, monkeypatch
):
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", whole_characters)
    run, requests = asked(numbers, counting, attempts=3, price=PRICE)
    assert verdicts(run) == WITHIN_THREE
    assert [row["reply"] for row in run.samples] == list(map(returning, (0, 1, 2, 2)))
    assert [row["cost_usd"] for row in run.samples] == [1, 2, 3, 3]
    expected = {
        "pass_at_1": 0.75,
        "first_attempt_pass_at_1": 0.25,
        "attempts_allowed": 3,
        "n_samples": 4,
        "n_attempts": 9,
        "n_unscored": 0,
        "n_missing": 0,
        "cost_usd": 9,
        "tokens_in_total": 90,
        "tokens_out_total": 180,
    }
    assert expected.items() <= run.metrics.items()
    assert len(requests) == 9
    last = run.samples[3]
    assert last["total_ms"] == pytest.approx(sum(each["total_ms"] for each in last["attempts"]))
    assert asked(numbers, counting, attempts=3)[1] == []


def test_the_conversation_grows_and_leaves_reasoning_out(suite):
    script = by_attempt(
        Answer(f"<think>musing</think>\n{returning(5)}", reasoning="pondering"),
        Answer("<think>only musing", truncated=True),
        returning(7),
    )
    task = {"prompt": "Return 7", "tests": "assert f() == 7\nassert f() > 0"}
    run, (first, second, third) = asked(suite(task), script, attempts=3, system="Be brief")
    assert second.messages[:2] == first.messages
    assert third.messages[:4] == second.messages
    assert [m["role"] for m in third.messages] == ["system", *["user", "assistant"] * 2, "user"]
    assert [m["content"] for m in third.messages[2::2]] == [returning(5), "(no answer)"]
    assert "Test:\nassert f() == 7\n\nExpected:\n7\n\nGot:\n5" in second.prompt
    assert "cut off by the token limit" in third.prompt
    told = [attempt["told"] for attempt in run.samples[0]["attempts"]]
    assert told == ["", second.prompt, third.prompt]


def test_each_of_several_samples_has_its_own_conversation(numbers):
    run, _ = asked(numbers, counting, attempts=2, n=2, task="t[12]")
    assert verdicts(run) == [[WRONG, PASSED]] * 2 + [[WRONG, WRONG]] * 2


def test_an_unscored_grade_buys_no_attempt(suite):
    broken = {"prompt": "Return 1", "tests": "import not_installed\nassert f() == 1"}
    run, requests = asked(suite(broken), counting, attempts=3)
    assert (verdicts(run), len(requests)) == ([["harness_error"]], 1)
    assert "first_attempt_pass_at_1" not in run.metrics


def test_a_task_whose_reference_fails_counts_in_neither_score(suite):
    sound = {"prompt": "Return 0", "tests": "assert f() == 0"}
    broken = {"prompt": "Return 9", "tests": "assert f() == 9", "reference": "def f(): return 8"}
    run, _ = asked(suite(sound, broken), counting, attempts=2, key=make_key())
    assert (run.metrics["pass_at_1"], run.metrics["first_attempt_pass_at_1"]) == (1, 1)
    assert proctor.verify(run, regrade=True, workers=1).ok
    assert asked(suite(sound, broken), counting, attempts=2)[1] == []


def make_key():
    proctor.keygen("k.key")
    return "k.key"


@pytest.mark.parametrize("failing", [1, 2])
def test_a_model_error_is_asked_again_and_nothing_before_it(numbers, failing):
    def script(request):
        return Refusal(400) if attempt_of(request) == failing else counting(request)

    run, _ = asked(numbers, script, attempts=3, task="t[23]")
    assert verdicts(run) == [[WRONG] * failing + ["model_error"]] * 2
    assert (run.metrics["pass_at_1"], run.metrics["pass_at_1_at_most"]) == (0, 1)
    assert run.metrics["tokens_out_total"] == 40 * failing
    run, requests = asked(numbers, counting, attempts=3, task="t[23]")
    assert verdicts(run) == WITHIN_THREE[2:]
    assert sorted(map(attempt_of, requests)) == sorted([*range(failing, 3)] * 2)


def test_max_cost_leaves_a_sample_unfinished_and_the_run_resumes(numbers):
    options = {"attempts": 3, "price": PRICE, "task": "t3"}
    for spent in (1, 2):
        run, requests = asked(numbers, counting, max_cost=spent, **options)
        assert (len(requests), run.metrics["cost_usd"]) == (1, spent)
        assert [(row["verdict"], row["score"]) for row in run.samples] == [("unfinished", None)]
        assert (run.metrics["n_unfinished"], run.metrics["n_unscored"]) == (1, 1)
        assert (run.metrics["pass_at_1"], run.metrics["first_attempt_pass_at_1"]) == (0, 0)
    run, requests = asked(numbers, counting, **options)
    assert (len(requests), run.metrics["pass_at_1"]) == (1, 0)


def test_an_unknown_cost_stops_further_attempts_under_max_cost(numbers):
    script = by_attempt(Answer(returning(0), usage=None))
    run, requests = asked(numbers, script, attempts=3, price=PRICE, max_cost=9, task="t3")
    assert (len(requests), run.metrics["n_unfinished"]) == (1, 1)


@pytest.mark.parametrize(("how", "stalling"), [(signal.SIGKILL, 2), (signal.SIGINT, 1)])
def test_a_run_that_is_stopped_between_turns_pays_nothing_twice(numbers, how, stalling):
    stalled = threading.Event()

    def script(request):
        if attempt_of(request) < stalling:
            return counting(request)
        stalled.set()
        return Answer("", delay=60)

    with ScriptedServer(script) as server:
        line = ["run", numbers, "--model", "m", "--base-url", server.url, "--out", "run"]
        line += ["--attempts", "3", "--task", "t2", "--workers", "1"]
        with subprocess.Popen([*PROCTOR, *line], stderr=subprocess.DEVNULL) as process:
            assert stalled.wait(60)
            process.send_signal(how)
        unanswered = server.requests[-1]
    assert [row["verdict"] for row in proctor.open_run("run").samples] == ["unfinished"]
    run, requests = asked(numbers, counting, attempts=3, task="t2")
    assert verdicts(run) == [WITHIN_THREE[2]]
    assert len(requests) == 3 - stalling
    assert requests[0].messages == unanswered.messages


def test_attempts_come_from_the_suite_and_make_another_run(suite):
    path = suite({"prompt": "Return 1", "tests": "assert f() == 1"}, attempts=2)
    twice, _ = asked(path, counting, out=None)
    once, _ = asked(path, counting, out=None, attempts=1)
    assert (twice.metrics["pass_at_1"], once.metrics["pass_at_1"]) == (1, 0)
    assert "attempts_allowed" not in once.metrics
    with pytest.raises(proctor.ProctorError, match="--attempts was 2 and is now 3"):
        asked(path, counting, out=twice.path, attempts=3)


def test_completion_mode_is_refused_before_any_request(numbers):
    with ScriptedServer(counting) as server:
        line = ["run", numbers, "--model", "m", "--base-url", server.url, "--attempts", 2]
        assert (
            "--mode chat, or --attempts 1"
            in command(*line, "--mode", "completion", status=2).stderr
        )
    assert server.requests == []
