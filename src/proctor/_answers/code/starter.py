"""The code that a task hands the model."""

from collections.abc import Callable, Sequence, Set

from proctor._answers.code.parser import Item, provided, used
from proctor._answers.code.slice import suppliers_of
from proctor._answers.reply import code_blocks
from proctor._core import python_source


def split_prompt(
    prompt: str, is_code: Callable[[str], bool], owns: Callable[[str], bool] = bool
) -> tuple[str, str]:
    """A prompt's prose, and its code: all of it, or the block in which it ends."""
    blocks = code_blocks(prompt) if prompt.rstrip().endswith("```") else []
    if not blocks:
        return ("", prompt) if is_code(prompt) else (prompt, "")
    if (not blocks[-1].label or owns(blocks[-1].label)) and is_code(blocks[-1].code):
        return prompt.rstrip().removesuffix("```").rpartition("```")[0], blocks[-1].code
    return prompt, ""


def python_starter(prompt: str) -> tuple[str, str]:
    return split_prompt(prompt, python_source.is_code)


def given(
    starter: Sequence[Item],
    answer: Sequence[Item],
    tested: Set[str],
    entry: Set[str],
    *,
    sparingly: bool,
) -> list[Item]:
    """The starter's items that go before an answer.

    A prompt's code may be there to be mended or replaced, so it gives only what the answer lacks.
    It never stands in for an answer that defines nothing under test.
    """
    own = provided(answer)
    targets = entry or tested & own
    helpers = [item for item in starter if not item.defines & targets]
    usual = {
        item
        for item in helpers
        if (_is_unnamed(item) if sparingly else not item.interacts)
        and (item.defines or not (item.kind == "demo" or item.shows or item.calls & targets))
    }
    lacking = {*used(answer), *used(usual), *(tested if targets else ())} - own
    kept = usual | suppliers_of(helpers, lacking | {"*"}, targets)
    return [item for item in helpers if item in kept]


def _is_unnamed(item: Item) -> bool:
    """Such as an `#include`, for which no name can ask."""
    return item.anchored and not item.names and item.kind != "statement"
