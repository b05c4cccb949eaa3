import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proctor._answers.edits import EditError, apply, diff_of
from proctor._tasks.project_prompt import listing

LINES = [
    *("", " ", "a", "b", "    a", "+", "-", "--", "-- a", "++ b", "@@", "\\", "é", "\f"),
    *("```", "```py", "=======", '"""', "# a.py", "a.py", "Delete a.py", "<<<<<<< SEARCH"),
]
NAMES = ["a.py", "a/b.py", "b/é.txt", "two words.md", "c.bin"]


class Anything:
    def is_answers(self, path):
        return True

    def is_hidden(self, path):
        return False


@st.composite
def texts(draw, ends=("\n", "\n", "\r\n"), last=("", "a")):
    lines = draw(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(ends)), max_size=12))
    return ("".join(map("".join, lines)) + draw(st.sampled_from(last))).encode()


def trees(contents):
    return st.dictionaries(st.sampled_from(NAMES), contents, max_size=4)


@given(trees(texts()), trees(texts()))
def test_the_diff_of_a_grade_applies_as_a_patch(before, after):
    if before != after:
        assert apply(before, diff_of(before, after), "patch", Anything()).files == after


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@settings(max_examples=60)
@given(trees(texts()), trees(texts() | st.just(b"\0\xff")), st.integers(0, 3))
def test_what_git_writes_applies(tmp_path_factory, before, after, context):
    folder = tmp_path_factory.mktemp("git")

    def git(*arguments):
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
        return done.stdout.decode()

    def stored(files):
        for path in NAMES:
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).unlink(missing_ok=True)
        for path, content in files.items():
            (folder / path).write_bytes(content)
        git("add", "--all")
        return git("write-tree").strip()

    git("init")
    if patch := git("diff", "--binary", "-C", f"-U{context}", stored(before), stored(after)):
        assert apply(before, patch, "patch", Anything()).files == after


@given(trees(texts(["\n"], [""])), texts(["\n"], [""]), st.sampled_from(NAMES))
def test_a_listing_gives_its_files_back(before, text, name):
    wanted = {name: text, "last.py": b"a\n"}
    answer = listing({path: content.decode() for path, content in wanted.items()})
    if b"SEARCH" not in text and not text.lstrip().startswith((b"@@", b"a.py")):
        assert (
            apply(before | {name: b"x\n"}, answer, "solution", Anything()).files == before | wanted
        )


PIECES = [
    *LINES,
    *(">>>>>>> REPLACE", "```diff", "--- a/a.py", "+++ b/a.py", "--- /dev/null", "+++ /dev/null"),
    *("@@ -1,0 +1 @@", "@@ -2 +0,0 @@", "+a", "-a", " a", "\\ No newline"),
    "diff --git a/a.py b/b",
    *("rename from a.py", "rename to .", "GIT binary patch", "literal 1", "*** Add File: x", "..."),
    *("\ud800", "\0", "Rename a.py to b.py", "new file mode 100644", '+++ "b/\\303"'),
    "diff --git ",
]  # fmt: skip


@settings(max_examples=600)
@given(trees(texts()), st.lists(st.sampled_from(PIECES)), st.sampled_from(["reply", "patch"]))
def test_any_answer_applies_or_is_refused(files, lines, form):
    with suppress(EditError):
        diff_of(files, apply(files, "\n".join(lines), form, Anything()).files).encode()
