"""Making text from users and models safe to display."""

import re

# Controls other than tab and newline, characters that reorder a line, lone surrogates, and the two
# code points that XML forbids.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""Spells out what a terminal would act on or an encoder would refuse, as in `\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """For a name or message inside a line of ours, where a newline could forge another line."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
