import json
from pathlib import Path

import pytest
from command_line import proctor as command
from records import record, stored, with_tasks

import proctor
from proctor._results.attest.audit import check_contents
from proctor._results.attest.envelope import build_envelope

TAGS = {"a": ["Easy", "text"], "b": ["easy", "EASY"], "c": ["hard", 2024], "d": []}


def graded(**options):
    tasks = [{"name": id, "prompt": "p", "expected": "yes", "tags": TAGS[id]} for id in TAGS]
    Path("suite.json").write_text(json.dumps(tasks))
    rows = [{"task_id": id, "reply": "yes" if id == "a" else "no"} for id in TAGS]
    Path("samples.json").write_text(json.dumps(rows))
    return proctor.grade("suite.json", "samples.json", quiet=True, **options)


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({"tag": "EASY "}, "ab"),
        ({"tag": ["text", "hard"]}, "ac"),
        ({"tag": 2024}, "c"),
        ({"tag": "easy", "task": "[bc]"}, "b"),
        ({"tag": "hard", "limit": 1}, "c"),
    ],
)
def test_tags_choose_tasks(options, chosen):
    assert [row["task_id"] for row in graded(**options).samples] == list(chosen)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tag": "esy"}, "has the tag 'esy'. Its tags are 2024, easy, hard, text."),
        ({"tag": "hard", "task": "a"}, "matches --task a and --tag hard"),
    ],
)
def test_a_choice_of_nothing_says_why(options, message):
    with pytest.raises(proctor.ProctorError, match=message):
        graded(**options)


def test_scores_by_tag_are_in_the_summary_the_comparison_the_envelope_and_the_rows():
    run, line = graded(), "50.0% on 2 tasks, 95% interval 9.5% to 90.5%"
    assert f"easy: {line}" in command("show", run.path).stdout
    compared = command("compare", run.path, graded(tag="easy", name="part", out="part").path).stdout
    assert f"Tagged easy samples {line}" in " ".join(compared.split())
    easy = run.envelope["driver_options"]["tags"]["easy"]
    assert list(easy.values()) == pytest.approx([0.5, 0.0945, 0.9055, 2], abs=1e-4)
    assert (run.samples[0]["tags"], run.samples[0]["model"]) == (["Easy", "text"], "samples")


def test_many_tags_are_cut_to_those_with_most_tasks():
    run = with_tasks(record("P F"), t0={"tags": tuple("abcdefghijklmnopqz")}, t1={"tags": ("z",)})
    text = command("show", stored(run, "run")).stdout
    assert "z: 50.0%" in text
    assert "`--json` has 2 more tags." in text


@pytest.mark.parametrize(
    ("key", "claim", "fault"),
    [
        ("tags", {"easy": {"pass_at_1": 1.0}}, "pass_at_1 of the tag easy is 0.0, not 1.0"),
        ("tags", [], "the tags are not the envelope's"),
        ("name", "a rival", "driver_options.name is not the run's"),
    ],
)
def test_an_envelope_cannot_claim_other_tag_scores_or_another_name(key, claim, fault):
    run = with_tasks(record("P F"), t1={"tags": ("easy",)})
    envelope = build_envelope(run)
    assert all(check.ok for check in check_contents(envelope, run))
    envelope["driver_options"][key] = claim
    (failed,) = (check for check in check_contents(envelope, run) if not check.ok)
    assert fault in failed.message
