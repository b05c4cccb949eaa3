"""How one attempt was made and graded, in plain words."""

from proctor._core.grade import Grade
from proctor._core.model import Reply
from proctor._core.record import Step
from proctor._results.text.printable import one_line
from proctor._results.text.summary import Fact, counted, dollars, duration, some_of

# A rule that is not listed, such as a plugin's, is shown by its name.
_EXTRACTION = {
    "solution": "the solution as it was given",
    "completion": "the task's starter, followed by the completion",
    "last definition": "the reply's last definition of what the tests call",
    "function body": "the reply's function body, under the task's signature",
    "body": "the reply's function body, under the task's signature",
    "whole program": "the reply's last whole program",
    "last program": "the reply's last whole program",
    "last code": "the reply's last code",
    "last block": "the reply's last code block",
    "last large block": "the reply's last large code block",
    "longest block": "the reply's longest code block",
    "only block": "the reply's only code block",
    "several blocks": "several of the reply's code blocks, joined",
    "last page": "the reply's last whole page",
    "page tags": "what lies between the page's tags in the reply",
    "unfenced": "the reply's markup, which is in no code block",
    "whole answer": "the whole reply, without any reasoning",
    "whole reply": "the whole reply",
    "in block": "from a code block",
    "in block with another label": "from a code block labelled as another language",
    "in unfenced code": "from outside any code block",
}
_LANGUAGE = {
    "language": "as the task says",
    "fence label": "from the label of the reply's code block",
    "file name": "from a file's name",
    "page": "because the reply is markup",
    "prompt": "from the prompt",
    "tests": "from the tests",
    "runner": "as the task says",
    "match": "from how the task matches answers",
    "default": "for want of any clue",
}
_ISOLATION = {
    "isolated": "the answer was checked outside the solution's process",
    "guarded": "the tests ran in the solution's process",
}


def remarks(attempt: Step) -> list[Fact]:
    said = [*(_grading(attempt.grade) if attempt.grade else ()), ("Reply", spent(attempt.reply))]
    if attempt.reply.ended:
        said[-1] = "Agent", f"{attempt.reply.ended}, {said[-1][1]}"
    return [(label, one_line(text)) for label, text in said if text]


def _grading(grade: Grade) -> list[Fact]:
    is_partial = grade.score not in (None, 100 * grade.passed)
    rules = (grade.extraction or "").split(", ")
    why = _LANGUAGE.get(grade.language_rule or "", grade.language_rule)
    checked = _ISOLATION.get(grade.isolation or "", "")
    return [
        ("Score", f"{grade.score:.4g} of 100" if is_partial else ""),
        ("Graded", ", ".join(_EXTRACTION.get(rule, rule) for rule in rules)),
        ("Evaluator", ", ".join(filter(None, [grade.evaluator, why]))),
        ("Set aside", some_of(grade.set_aside, 20)),
        ("Checks", "none, so it only had to run" if grade.ran_only else checked),
    ]


def spent(reply: Reply) -> str:
    reasoning = f" ({reply.tokens_reasoning:,} reasoning)" if reply.tokens_reasoning else ""
    parts = [
        reply.truncated and "cut off by the token limit",
        reply.steps and counted(reply.steps, "step"),
        reply.tokens_out and counted(reply.tokens_out, "token") + reasoning,
        reply.total_ms and duration(reply.total_ms),
        reply.cost_usd and dollars(reply.cost_usd),
    ]
    return ", ".join(str(part) for part in parts if part)
