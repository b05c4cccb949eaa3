import json
import shlex
import subprocess
from pathlib import Path

import pytest
from command_line import PROCTOR
from command_line import proctor as command
from markdown_it import MarkdownIt
from records import record, stored, with_tasks
from ruamel.yaml import YAML
from scripted_server import ScriptedServer

import proctor
from proctor._results.compare.comparison import compare_records
from proctor._results.compare.markdown import comparison_markdown

ALL, SEVEN = "P " * 12, "P " * 7 + "F " * 5


def pair(before, after, **info):
    return stored(record(before, model="old"), "old"), stored(record(after, "new", **info), "new")


@pytest.mark.parametrize(
    ("before", "after", "flags", "status", "said"),
    [
        (ALL, SEVEN, "--strict", 0, ""),
        (ALL, "F " * 12, "--strict", 1, "new is significantly worse than old"),
        (ALL, SEVEN, "--max-drop 0.1", 1, "41.67 points below old, and --max-drop allows 10."),
        (ALL, SEVEN, "--max-lost 4", 1, "new lost 5 tasks to old, and --max-lost allows 4."),
        (ALL, SEVEN, "--max-drop 0.42 --max-lost 5", 0, ""),
        ("P F", "F P", "--max-drop 0 --max-lost 0", 1, "lost 1 task"),
        (ALL, "P " + "M " * 11, "--strict", 3, "undecided: new: 11 of 12 samples unscored"),
        (ALL, "P " + "M " * 11, "", 0, "11 of 12 samples unscored"),
        (ALL, "M " * 12, "--max-drop 0.1", 3, "12 of 12 samples unscored"),
        ("P M", "P F", "--max-lost 0", 3, "old: 1 of 2 samples unscored"),
        (ALL, "P P", "--max-lost 0", 3, "new lacks 10 tasks of old: t2,"),
        ("P P", "F M", "--max-lost 0", 1, "lost 1 task"),
        (ALL, ALL, "--max-drop 5", 2, "--max-drop must be from 0 to 1"),
    ],
)
def test_the_exit_status(before, after, flags, status, said):
    done = command("compare", *pair(before, after), *flags.split(), status=status)
    assert said in done.stderr if said else not done.stderr
    assert ("score the same" in done.stdout) == (before == "P F")


def test_a_drop_that_equals_the_limit_passes():
    runs = pair("P " * 10, "P " * 7 + "F " * 3)
    assert proctor.compare(*runs, max_drop=0.3).ok
    assert not proctor.compare(*runs, max_drop=0.2999).ok
    assert proctor.compare(*reversed(runs), max_drop=0, max_lost=0, strict=True).ok


def test_a_stopped_run_leaves_the_gate_undecided():
    found = proctor.compare(*pair("P P", "P P", planned=4), strict=True)
    assert (found.failures, found.doubts) == ((), ("new: incomplete: 2 samples missing",))


def test_json_says_why_a_gate_failed():
    done = command("compare", *pair(ALL, SEVEN), "--max-lost", 0, "--json", status=1)
    found = json.loads(done.stdout)
    assert (found["ok"], found["regressed"], len(found["failures"])) == (False, False, 1)


def test_markdown_shows_names_as_they_are():
    name = "# *a* _b_ `c` <b>d</b> [e](f) ![g](h) | ~~i~~ &amp; \\* www.x.org http://x.org @j :k:"
    runs = {name: record("P P"), f"- {name}": record("P F")}
    runs = {key: with_tasks(run, t0={"tags": (name,)}) for key, run in runs.items()}
    text = comparison_markdown(compare_records(runs), is_gate=False)
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert [child.content for child in inline].count(name) == 3
    assert not any(bare in text for bare in ("www.", "http://", " @j", " :k:"))


def test_the_example_workflow_fails_a_regression_and_writes_its_summary(tmp_path):
    tasks = [{"name": f"t{n}", "prompt": f"{n}", "expected": "yes", "tags": "a"} for n in range(3)]
    Path("ours.yaml").write_text(json.dumps({"tests": tasks}))
    stored(record("P P P"), "before")
    Path("baseline.jsonl").write_text(command("export", "before", "--format", "baseline").stdout)
    workflow = YAML().load(Path(__file__).parents[2] / "examples" / "gate.yml")
    lines = [step.get("run", "") for step in workflow["jobs"]["score"]["steps"]]
    summary = tmp_path / "summary.md"
    with ScriptedServer(lambda request: "no" if request.prompt == "2" else "yes") as server:
        model = f"--model m --price 1,1 --base-url {server.url}"
        statuses = [
            subprocess.run(
                f"GITHUB_STEP_SUMMARY={shlex.quote(str(summary))}; {shlex.join(PROCTOR)} "
                + line.removeprefix("proctor").replace(
                    "--agent basic --model openai/gpt-5-mini", model
                ),
                shell=True,
            ).returncode
            for line in lines
            if line.startswith("proctor")
        ]
    assert statuses == [0, 1, 0]
    text = summary.read_text()
    assert text.startswith("## Gate failed")
    assert "- **Lost 1:** t2" in text
    assert "| a | 66.7% on 3 tasks" in text
