"""Times extraction on replies of 100 kB and 1 MB. Linear growth is a ratio of about 10."""

import sys
import time
from dataclasses import replace

from proctor._answers.markup import extract_drawing, extract_page
from proctor._core.task import Case, Task
from proctor._languages.bash import Bash
from proctor._languages.python import Python
from proctor._languages.r import R
from proctor._verifiers.detection import reply_clues

SIZES = (100_000, 1_000_000)
# Quadratic growth gives 100. A time under the floor is too short to give a ratio.
WORST_RATIO, FLOOR_SECONDS = 25, 0.005

STARTER = 'def f(x):\n    """Do it."""\n'
FUNCTION = Task("function", STARTER, starter=STARTER, entry_point="f", tests="assert f(1)")
PROGRAM = Task("program", "Do it.", cases=(Case("1", "1"),))
ANSWER = "```python\ndef f(x):\n    return x\n```\n"

# What comes first, what is repeated (`{i}` counts, and `{j}` is one more), and what comes last.
SHAPES = {
    "reasoning, then code": (
        "<think>\n",
        "Let's try step {i}, then (maybe) more.\n",
        "</think>\n" + ANSWER,
    ),
    "prose, then code": ("", "This is sentence {i}; it's `fine`.\n", ANSWER),
    "one long function": ("```python\ndef f(x):\n", "    x = x + {i}\n", "    return x\n```"),
    "a long body": ("", "    x = x + {i}\n", "    return x\n"),
    "many drafts": ("", ANSWER + "Or:\n", ""),
    "helpers, a block each": ("", "```\ndef g{j}(x):\n    return g{i}(x)\n```\n", ANSWER),
    "a chain of helpers": (
        "def f(x):\n    return g0(x)\n",
        "def g{i}(x):\n    return g{j}(x)\n",
        "",
    ),
    "a long demo": (ANSWER[:-4], "assert f({i}) == {i}\n", ""),
    "code between prose": ("", "Then it's so:\nx{i} = {i}\n", ""),
    "broken statements": ("", "x{i} = = {i}\n", ""),
    "open fences": ("", "```python\nx\n", ""),
    "backticks": ("", "`", ""),
    "think tags": ("", "<think>\n", ""),
    "closing think tags": ("<think>", "</think> ", "x\n"),
    "open brackets": ("x = ", "([", ""),
    "open quotes": ("", "x = 'a \"b `c \\\n", ""),
    "apostrophes": ("", " 'a", ""),
    "triple quotes": ("```\n", '""" ', ""),
    "one f-string": ("x = f'", "{{a}}", "'"),
    "one word": ("", "a", ""),
    "one line of names": ("", "a, ", ""),
    "spaces": ("x", " ", "x"),
    "blank lines": ("x = 1", "\n", "x"),
    "heredocs that never end": ("```\n", "cat <<E{i}\n", "```"),
    "comments that hide fences": ("```\n", "/* ```\n", "*/"),
    "long comments": ("```\nx\n```\n```\n", "# as it is ", "\n```"),
    "fragments of a long answer": (
        "```\ndef f(x):\n" + "    x += 1\n" * 99,
        "```\n```\nf(x)\n",
        "",
    ),
    "closing tags in quotes": ("<think>", '"a</think>" ', ""),
    "open braces": ("```\n", "f{i}() {{\n", ""),
    "open tags": ("", "<svg <html a.b ", ""),
}


def reply_of(size, head, repeated, tail):
    pieces, length = [head], 0
    while length < size:
        pieces.append(repeated.format(i=len(pieces) - 1, j=len(pieces)))
        length += len(pieces[-1])
    return "".join([*pieces, tail])


def seconds(reply):
    """The CPU time of the slowest way to read the reply."""
    times = []
    for read in (
        lambda: Python().extract(FUNCTION, reply),
        lambda: Python().extract(PROGRAM, reply),
        # One language with a tree-sitter grammar, and one with none.
        lambda: Bash().extract(replace(FUNCTION, starter="f() {\n"), reply),
        lambda: R().extract(replace(FUNCTION, starter="f <- function(x) {"), reply),
        lambda: (list(reply_clues(PROGRAM, reply)), extract_page(reply), extract_drawing(reply)),
    ):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return max(times)


def main():
    print(f"{'reply':24}{'100 kB':>10}{'1 MB':>10}{'ratio':>8}")
    worst = 0
    for name, shape in SHAPES.items():
        small, large = (seconds(reply_of(size, *shape)) for size in SIZES)
        ratio = large / max(small, FLOOR_SECONDS)
        worst = max(worst, ratio)
        print(f"{name:24}{small:9.3f}s{large:9.3f}s{ratio:8.1f}", flush=True)
    return int(worst > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
