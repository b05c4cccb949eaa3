import csv
import json

import pytest
from scripted_server import ScriptedServer

SUITE = """
tests:
  - {name: number, prompt: "42", expected: 42}
  - {name: word, prompt: "no", expected: no, model: own}
  - {name: version, prompt: "1.10", expected: 1.10}
  - {name: not-false, prompt: "False", expected: no}
  - {name: not-rounded, prompt: "1.1", expected: 1.10}
"""


@pytest.fixture
def echo(tmp_path):
    """A model that repeats its prompt, beside a suite."""
    (tmp_path / "tests.yaml").write_text(SUITE)
    with ScriptedServer(lambda request: request.prompt) as server:
        yield server


def asked(server):
    return sorted((request.body["model"], request.prompt) for request in server.requests)


def test_a_suite_runs_and_expected_means_the_text_as_typed(cli, echo, tmp_path):
    flags = "--suite tests.yaml --model m --concurrent 2 --no-llm-judge --output r.json --report"
    cli(*flags.split(), "--base-url", echo.url, "--out", "run")
    rows = json.loads((tmp_path / "r.json").read_text())
    assert [row["passed"] for row in rows] == [True, True, True, False, False]
    assert {model for model, _ in asked(echo)} == {"m"}
    assert "not-rounded" in (tmp_path / "run" / "report.html").read_text()


def test_a_flag_alone_runs_tests_yaml_with_the_default_model(cli, echo):
    cli("--no-llm-judge", env={"OPENAI_BASE_URL": echo.url, "OPENAI_API_KEY": "made-up"})
    assert asked(echo)[-2:] == [("gpt-4o", "False"), ("own", "no")]


def test_one_test_unchecked(cli, echo):
    flags = ["--test-name", "not-false", "--no-eval", "--json", "--base-url", echo.url]
    assert json.loads(cli(*flags))["driver_options"]["verdicts"] == {"unchecked": 1}
    assert asked(echo) == [("gpt-4o", "False")]


def test_one_prompt_across_models(cli, echo, tmp_path):
    flags = "--cross-model Hi --models a,b --format csv --output r.csv"
    cli(*flags.split(), "--base-url", echo.url)
    with open(tmp_path / "r.csv", newline="") as file:
        rows = [(row["model"], row["reply"]) for row in csv.DictReader(file)]
    assert rows == asked(echo) == [("a", "Hi"), ("b", "Hi")]
