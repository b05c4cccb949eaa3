from textwrap import dedent

import pytest
from language_grading import new_evaluator

from proctor._core.grade import Candidate
from proctor._core.job import Limits
from proctor._core.task import Task


@pytest.fixture
def grade(sandbox):
    def run(solution, tests=None, **fields):
        task = Task("t", "", tests=tests and dedent(tests), **fields)
        return new_evaluator("python").grade(
            task, Candidate(dedent(solution), "solution"), sandbox, Limits()
        )

    return run
