"""A function task and a project read a reply's code blocks alike."""

from hypothesis import given
from hypothesis import strategies as st

from proctor._answers.edits.reading import read_edits
from proctor._answers.reply import code_blocks, final_answer
from proctor._core.task import Task
from proctor._verifiers.registry import Registry

PYTHON = Registry().get("python")
BODIES = [
    "def f(n):\n    return 2 * n",
    "import math\n\n\ndef f(n):\n    return math.floor(n)",
    'def f(n):\n    """Use:\n\n    ```python\n    f(1)\n    ```\n    """\n    return n',
    "def f(n):\n    # ```\n    return '```'",
]
FORMS = [
    "```python\nCODE\n```",
    "```\nCODE\n```",
    "~~~python\nCODE\n~~~",
    "````py\nCODE\n````",
    "```Python title='m.py'\nCODE\n```",
    "```python\nCODE```",
    "```python\nCODE\n``` That is all.",
    "```python\nCODE\n    ```",
    "```\npython\nCODE\n```",
]
LEADS = ["", "m.py\n", "Here it is:\n\n", "<think>```\ndraft\n```</think>\n", "**m.py**\n"]
TAILS = ["", "\n\nDone.", "\n\nOutput:\n```\n4\n```", "\n\n```bash\npytest\n```"]


def wrapped(body, form, margin, lead, tail):
    block = "\n".join(margin + line for line in form.replace("CODE", body).split("\n"))
    return final_answer(lead + block + tail)


@given(*map(st.sampled_from, (BODIES, FORMS, ["", "   ", "> "], LEADS, TAILS)))
def test_both_find_the_same_code(body, form, margin, lead, tail):
    answer = wrapped(body, form, margin, lead, tail)
    listed = [edit.text for edit in read_edits(answer, ["m.py"])]
    assert listed == [block.code for block in code_blocks(answer)]
    assert listed[0] == body + "\n"
    task = Task("t", "", "python", tests="from solution import f\nassert f(1)")
    assert PYTHON.extract(task, answer).code == body + "\n"


@given(st.sampled_from(BODIES[:2]), st.sampled_from(["```python\nCODE", "CODE\n```\nDone."]))
def test_both_cope_with_a_lone_fence(body, form):
    answer = form.replace("CODE", body)
    assert [edit.text for edit in read_edits(answer, ["m.py"])] == [body + "\n"]
    assert [block.code for block in code_blocks(answer)] == [body + "\n"]
