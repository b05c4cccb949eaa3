"""Every view of a run shows the prompt and the settings that the model really got."""

import json
from dataclasses import replace

import pytest
from command_line import proctor as command
from records import at_effort, record, record_of, sample, stored, with_tasks
from report_page import part
from scripted_server import Answer, Refusal, ScriptedServer

import proctor
from proctor._core.message import Message
from proctor._core.model import ModelInfo, Sampling
from proctor._results.compare.comparison import compare_records
from proctor._results.export.exports import rows
from proctor._results.text.settings import refused_settings, sent_in_brief


def squeezed(done):
    return " ".join(done.stdout.split())


def test_a_refused_temperature_is_not_reported_as_used():
    def answer(request):
        if "temperature" in request.body:
            return Refusal(400, "Unsupported parameter: 'temperature'")
        return Answer("def f(", truncated=True)

    with ScriptedServer(answer) as server:
        options = {"base_url": server.url, "limit": 1, "top_p": 0.9, "system": "Be brief."}
        runs = [
            proctor.run("humaneval-mini", "m", temperature=each, out=f"at-{each}", **options)
            for each in (0.2, 0.8)
        ]
    summary = squeezed(command("show", runs[1].path))
    assert 'Settings top_p 0.9, system prompt "Be brief." Not used temperature 0.8,' in summary
    assert "0.0% to 79.3% (1 failure cut off by the token limit)" in summary
    assert "the server did not accept temperature 0.8" in runs[1].envelope["warnings"]
    assert not any("temperature" in warning for warning in proctor.compare(*runs).warnings)
    assert runs[1].samples[0]["prompt"] == server.requests[-1].body["messages"]


def test_a_completion_run_shows_the_text_that_was_continued(show):
    with ScriptedServer(lambda request: "    pass") as server:
        run = proctor.run("humaneval-mini", "m", base_url=server.url, limit=1, mode="completion")
    sent, (task,) = server.requests[0].prompt, run._record.tasks.values()
    assert sent == run.samples[0]["prompt"] != task.prompt
    assert f"\nPrompt\n{sent.strip()}\n\nSample 0" in command("show", run.path, task.id).stdout
    page = show(run._record, address=f"#task={task.id}")
    assert part(page, "Prompt").text_content() == sent.strip()


def test_each_run_shows_its_own_conversation(show):
    turns = (Message("user", "1+1?"), Message("assistant", "2"), Message("user", "2+2?"))
    task = {"prompt": "2+2?", "messages": turns}
    asked = with_tasks(record("P", "a", sampling=Sampling(template="Say: {prompt}")), t0=task)
    graded = with_tasks(record("P", "b", kind="grade"), t0=task)
    assert [turn["content"] for turn in next(rows(asked))["prompt"]] == ["1+1?", "2", "Say: 2+2?"]
    assert next(rows(graded))["prompt"] is None
    page = show(asked, graded, address="#task=t0&in=a")
    assert part(page, "Prompt: user").last.text_content() == "Say: 2+2?"
    page = show(address="#task=t0&in=b")
    assert part(page, "The suite's prompt: user").last.text_content() == "2+2?"


def test_two_efforts_are_compared_by_name_with_their_tokens_and_cost():
    runs = stored(at_effort("low", 200), "a"), stored(at_effort("high", 3000), "b")
    text = squeezed(command("compare", *runs))
    score = "100.0% 95% interval 34.2% to 100.0%"
    assert text.startswith(
        f"pass@1 low {score} reasoning effort low "
        "tokens 20 in, 600 out (400 reasoning), cost $0.040 ($0.020 for each solved) "
        f"high {score} reasoning effort high "
        "tokens 20 in, 6,200 out (6,000 reasoning), cost $0.60"
    )
    envelope = json.loads(command("show", "b", "--json").stdout)
    assert envelope["driver_options"]["name"] == "high"
    assert envelope["metrics"]["tokens_reasoning_total"] == 6000


@pytest.mark.parametrize(
    ("asked", "sent", "used", "refused"),
    [
        ({"temperature": 0.0}, [{"temperature": 0.0}], "temperature 0", []),
        ({"temperature": 0.2}, [{}], "", ["temperature 0.2"]),
        ({"temperature": 0.2}, [{"temperature": 0.2}, {}], "temperature 0.2 or default", []),
        ({"seed": 1}, [{"seed": 1}, {"seed": 1_000_004}], "seed 1", []),
        ({}, [{"api": "chat"}, {}], "", []),
        ({}, [{"api": "responses"}], "API responses", []),
        ({}, [{"max_tokens": 4096}], "token limit 4096", []),
        ({"max_tokens": 9}, [{"max_completion_tokens": 9}], "token limit 9", []),
        ({"param": {"top_k": 5}}, [{"param": {"top_k": 5}}], 'further fields {"top_k": 5}', []),
    ],
)
def test_settings_are_those_that_the_server_accepted(asked, sent, used, refused):
    samples = [sample("t", n, sent=each) for n, each in enumerate(sent)]
    run = record_of([*samples, sample("u", error="down")], sampling=Sampling(**asked))
    assert (sent_in_brief(run), refused_settings(run)) == (used, refused)


def test_the_embedded_engine_uses_its_seed():
    run = record("P", sampling=Sampling(seed=1))
    embedded = replace(run, info=replace(run.info, model=ModelInfo("local/m", "mistralrs")))
    assert (refused_settings(run), refused_settings(embedded)) == (["seed 1"], [])


def test_a_name_does_not_hide_which_model_it_was():
    old, new = (
        record("P", "m1", sampling=Sampling()),
        record("P", "m2", sampling=Sampling(), name="new"),
    )
    found = compare_records({"m1": old, "new": new})
    assert (found.settings, found.warnings) == ({"m1": "", "new": "model m2"}, ())


def test_long_templates_that_differ_at_their_ends_look_different():
    runs = {end: record("P", sampling=Sampling(template="word " * 50 + end)) for end in "ab"}
    assert len(set(compare_records(runs).settings.values())) == 2
