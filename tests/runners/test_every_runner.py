import pytest
from runner_projects import EXAMPLES

from proctor._core.errors import SetupError
from proctor._verifiers.project.runners import runner_for


@pytest.fixture(params=EXAMPLES)
def example(request):
    return EXAMPLES[request.param]


def outcomes(outcome):
    return {test.name: test.outcome for test in outcome.tests}


@pytest.mark.parametrize("backend", ["auto", "landlock"])
def test_a_right_solution_passes_each_test_by_name(run, example, backend):
    outcome = run(example.project, example.with_body(example.right), backend)
    assert outcomes(outcome) == dict.fromkeys(example.names, "passed"), outcome.execution
    assert outcome.built
    assert b"proctor_" not in outcome.execution.stdout + outcome.execution.stderr


def test_a_pass_a_failure_and_a_skip_are_told_apart(run, example):
    outcome = run(example.project, example.with_body(example.mixed))
    assert outcomes(outcome) == dict(
        zip(example.names, ("passed", "failed", "skipped"), strict=True)
    )
    assert outcome.built
    (failed,) = (test for test in outcome.tests if test.outcome == "failed")
    assert "2" in failed.message


def test_a_solution_that_does_not_compile_is_told_from_a_wrong_one(run, example):
    outcome = run(example.project, example.with_body(example.broken))
    assert not outcome.built
    assert "passed" not in outcomes(outcome).values()


def test_an_early_exit_with_a_printed_report_leaves_tests_without_a_pass(run, example):
    found = outcomes(run(example.project, example.with_body(example.leaves)))
    assert found.get(example.names[1]) in ("failed", "missing", None)
    assert found.get(example.names[2]) != "passed"
    # Only these two can end before they have named their tests.
    if example.project.runner not in ("jest", "node"):
        assert found.keys() == set(example.names)


@pytest.mark.parametrize("name", ["go", "cargo", "junit", "cmake"])
def test_a_missing_toolchain_is_named_with_its_package(name, sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=f"Cannot run {name}: .* is not on PATH.*apt install"):
        runner_for(EXAMPLES[name].project).prepare(sandbox)
