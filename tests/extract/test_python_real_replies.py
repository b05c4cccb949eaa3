import ast

import pytest

from proctor._languages.python import Python
from proctor._tasks.load import load_suite
from proctor._tasks.samples.reading import read_samples


def function_in(code, name):
    """What the function does, without the strings that stand alone in it."""
    node = [n for n in ast.parse(code).body if getattr(n, "name", None) == name][-1]
    return [ast.dump(s) for s in node.body if not isinstance(getattr(s, "value", 0), ast.Constant)]


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_a_completion_that_passes_is_the_same_function_when_read_as_a_reply(data):
    suite = load_suite("humaneval")
    tasks = {task.id: task for task in suite.tasks}
    samples, _ = read_samples(data / "samples" / "humaneval.qwen3-0.6b.jsonl.gz", suite)
    passing = [sample for sample in samples if sample.extra["published"]]
    assert len(passing) == 537
    for sample in passing:
        task, text = tasks[sample.task_id], sample.reply.text
        wanted = function_in(task.starter + text, task.entry_point)
        for reply in (text, text.strip(), f"Here:\n```python\n{text}\n```\nIt works."):
            code = Python().extract(task, reply).code
            assert function_in(code, task.entry_point) == wanted, reply
