"""Leaving out a reply's reasoning, and what follows the end of its turn."""

import re
from collections.abc import Iterator

_THOUGHT = r"(?:seed:)?think|thinking|thought|reasoning|scratchpad"
_CLOSE = rf"""
    (?: </(?:{_THOUGHT})> | \[/THINK\] | ◁/think▷ | <channel\|>
      | <\|end_(?:of_thought|thinking)\|> (?:\s*<\|(?:begin_of_solution|start_response)\|>)?
      | (?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>
      | assistantfinal )[ ]*
"""
_MARKERS = re.compile(
    rf"""
    # How each of them starts. Trying them all at every character would take long.
    (?=[`"'<\[◁rbfua ]) (?= [^rbfua ] | ^[ ] | [rbfu]{{1,2}}["'] | assistantf )
    (?: (?P<fence>`{{3,}})
    # A marker in quotes is being talked about, not used.
    | (?<!\w)[rbfu]{{0,2}}(?:"[^"\n]*"|'[^'\n]*')(?!\w) | (?<!`)`[^`\n]+`(?!`)
    | (?P<open>
        ^[ ]*(?: <(?:{_THOUGHT})> | \[THINK\] | ◁think▷
              | <\|(?:begin_of_thought|start_thinking)\|> )
        | (?:<\|start\|>assistant)?<\|channel\|>analysis | <\|channel>thought )
    | (?P<close>{_CLOSE})
    | (?P<end>
        <\|(?: end(?:_?of_?(?:text|turn(?:_token)?|solution)|_response)? | eo[tm](?:_id)? | eos
             | (?:im|role)_end | return | file_sep | fim_pad | user | observation )\|>
        | <\|im_start\|>user | <end_of_turn> | <turn\|> | <seed:eos> | \[\|endofturn\|\] | \[e~\[
        | <\uff5cend▁of▁sentence\uff5c>
        # Prose and comments name these too, after a space.
        | (?<![ (])(?:<eos>|</s>) | (?:<eos>|</s>)(?=\Z|<pad>) )
    | (?P<struck>(?<!\A)<s[ >]) )
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_UNQUOTED_CLOSE = re.compile(rf"""(?<![`"']){_CLOSE} | {_CLOSE}$""", re.VERBOSE | re.M | re.I)


def final_answer(reply: str) -> str:
    """The reply without its reasoning or what follows an end-of-text marker."""
    text = reply.removeprefix("\ufeff").replace("\r\n", "\n").rstrip()
    answer, thought = _read(text)
    if not answer.strip() and (closings := list(_UNQUOTED_CLOSE.finditer(thought))):
        # A fence or a quotation mark that the reasoning left open hid its end.
        answer, _ = _read(thought[closings[-1].end() :])
    return re.sub(r"\A\s*\n", "", answer).rstrip()


def _read(text: str) -> tuple[str, str]:
    """The answer, and any reasoning that is still open at the end."""
    parts: list[str] = []
    start, end, thinking = 0, len(text), False
    for marker in _markers(text):
        if marker.lastgroup == "end":
            end = marker.start()
            break
        if marker.lastgroup == "open" and not thinking:
            parts.append(text[start : marker.start()])
            start, thinking = marker.end(), True
        elif marker.lastgroup == "close":
            if not thinking and start and marker.end() == end:
                end = marker.start()  # A stray tag after the answer.
                break
            if not thinking:
                parts.clear()  # The chat template held the opening tag.
            start, thinking = marker.end(), False
    last = text[start:end]
    return ("".join(parts), last) if thinking else ("".join(parts) + last, "")


def _markers(text: str) -> Iterator[re.Match[str]]:
    """Not those in a whole code block, which has an odd number of fences on each side."""
    found = [marker for marker in _MARKERS.finditer(text) if marker.lastgroup]
    before, after = 0, sum(marker.lastgroup == "fence" for marker in found)
    struck = False
    for marker in found:
        if marker.lastgroup == "fence":
            before, after = before + 1, after - 1
        elif marker.lastgroup == "struck" or (struck and marker[0].lower() == "</s>"):
            struck = marker.lastgroup == "struck"  # HTML's own element.
        elif not (before % 2 and after % 2):
            before = 0 if marker.lastgroup == "close" else before
            yield marker
