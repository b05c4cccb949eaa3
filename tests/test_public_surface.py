"""What programs may rely on. A name leaves these lists only with a step in the changelog."""

import click

import proctor
from proctor import _cli, rewards

NAMES = """BaseEvaluator Comparison Forecast Grade Grader HarnessError Language ProctorError Run
    Verdict __version__ compare grade keygen load_suite mine open_run prepare regrade report run
    sign validate verify"""
REWARDS = "trl_reward verl_reward"
COMMANDS = {
    "run": """allow-scripts api api-key-env attempts base-url concurrency edit-format
        fail-fast fail-under field fresh grader header-env json judge judge-base-url
        key limit max-cost max-tokens memory mode model name out param plugin prepare
        price python ray reasoning-effort sandbox seed since system tag task
        temperature template thinking-budget timeout top-p until workers
        agent agent-command agent-timeout dry-run max-sample-cost max-steps network""",
    "grade": """allow-scripts extract fail-fast fail-under field fresh grader json judge
        judge-base-url key limit memory name out plugin prepare python ray sandbox
        since tag task timeout until workers network""",
    "regrade": """allow-scripts fail-fast fail-under grader json judge judge-base-url key memory
        plugin prepare python ray sandbox timeout workers network""",
    "validate": """allow-scripts field json limit memory mutants plugin prepare python sandbox
        since tag task timeout until workers network""",
    "prepare": "agent allow-scripts field json limit python since tag task until",
    "runs": "json",
    "show": "json",
    "export": "format json",
    "compare": "json markdown max-drop max-lost strict",
    "report": "json out",
    "keygen": "json",
    "sign": "json key",
    "verify": """allow-scripts json key memory plugin prepare python regrade sandbox timeout
        workers network""",
    "suites": "json",
    "evaluators": "json plugin",
    "doctor": "json plugin python sandbox",
    "init": "json project",
    "serve": "host network plugin port python sandbox workers",
    "mine": """allow-scripts api-key-env base-url commit-timeout json limit model out plugin python
        runner sandbox since until workers""",
    "cache": "clear json max-size",
}


def test_the_packages_names():
    assert sorted(proctor.__all__) == sorted(NAMES.split())
    assert all(getattr(proctor, name) for name in proctor.__all__)
    assert sorted(rewards.__all__) == sorted(REWARDS.split())


def test_the_commands_and_their_flags():
    context = click.Context(_cli._proctor)
    found = {
        name: {flag[2:] for each in command.params for flag in each.opts if flag[:2] == "--"}
        for name in _cli._proctor.list_commands(context)
        for command in [_cli._proctor.get_command(context, name)]
    }
    assert found == {name: set(flags.split()) for name, flags in COMMANDS.items()}
