"""Answers as models write them. In these texts, ~~~ stands for a fence of backticks."""

import pytest

from proctor._answers.edits import EditError, NoEditError
from proctor._core.project import Project
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._trees.trees import tree_of
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners import runner_for

CART = (
    "from shop.tax import rate\n\n\ndef total(prices):\n    net = sum(prices)\n    return net * 2\n"
)
FIXED = CART.replace("* 2", "* rate()")
TAX = "def rate():\n    return 1.2\n"
FILES = {"shop/cart.py": CART, "shop/tax.py": TAX, "README.md": "# Shop\n"}
MENDED = {"shop/cart.py": FIXED}
WHOLE = f"~~~python\n{FIXED}~~~"
BLOCK = "<<<<<<< SEARCH\n    return net * 2\n=======\n    return net * rate()\n>>>>>>> REPLACE"
HEADER = "--- a/shop/cart.py\n+++ b/shop/cart.py\n"
HUNK = "     net = sum(prices)\n-    return net * 2\n+    return net * rate()\n"
USAGE = "~~~python\nfrom shop.cart import total\nprint(total([1]))\n~~~"


def changes(answer, files=FILES, form="reply", hidden=None, **project):
    """Each changed file's text, or None where it is gone."""
    before = {path: text.encode() for path, text in files.items()}
    hidden = tree_of({path: text.encode() for path, text in (hidden or {}).items()})
    task = Task("t", "", files=tree_of(before), project=Project("pytest", hidden=hidden, **project))
    runner = runner_for(task.project)
    runner.configuration = ("**/conftest.py", "**/jest.config.*")
    judged = ProjectFiles(task, runner, Root()).answer(answer.replace("~~~", "```"), form).judged
    return {path: None if new is None else new.decode() for path, new in judged.items()}


@pytest.mark.parametrize(
    "lead",
    [
        "shop/cart.py",
        "**shop/cart.py**\n",
        "`shop/cart.py`:",
        "**`shop/cart.py`:**",
        "### shop/cart.py\n",
        "## 1. `shop/cart.py` (updated)",
        "### shop/cart.py\nThe rate now comes from `shop/tax.py`.\n",
        "File: shop/cart.py",
        "**File:** `./shop/cart.py`",
        "- shop\\cart.py",
        "cart.py",
        "path/to/shop/cart.py",
        '<file path="shop/cart.py">',
        "--- shop/cart.py ---",
        "Here is the corrected `shop/cart.py`:\n",
        "I changed cart.py so that it uses tax.py:",
        "~~~\nshop/cart.py\n~~~",
        "Here is the fix.",
    ],
)
@pytest.mark.parametrize("body", [WHOLE, f"~~~python\n{BLOCK}\n~~~", f"~~~diff\n@@\n{HUNK}~~~"])
def test_the_name_above_a_block(lead, body):
    assert changes(f"{lead}\n{body}\n\nUse it like this:\n\n{USAGE}") == MENDED


RIGHT = {
    "info string": f"~~~python shop/cart.py\n{FIXED}~~~",
    "info with a colon": f"~~~python:shop/cart.py\n{FIXED}~~~",
    "info with a title": f'~~~py title="shop/cart.py"\n{FIXED}~~~',
    "info alone": f"~~~shop/cart.py\n{FIXED}~~~",
    "first comment": f"~~~python\n# shop/cart.py\n{FIXED}~~~",
    "first comment with a word": f"~~~python\n# File: shop/cart.py\n{FIXED}~~~",
    "first line": f"~~~\nshop/cart.py\n{FIXED}~~~",
    "fence after the name": f"shop/cart.py: {WHOLE}",
    "CRLF": f"shop/cart.py\n{WHOLE}".replace("\n", "\r\n"),
    "unclosed": f"shop/cart.py\n~~~python\n{FIXED}",
    "no fence": FIXED,
    "in a list": "1. shop/cart.py\n" + "".join(f"   {line}\n" for line in WHOLE.split("\n")),
    "reasoning": f"<think>\nshop/tax.py\n~~~\ndraft\n~~~\n</think>\nshop/cart.py\n{WHOLE}",
    "shell": f"shop/cart.py\n{WHOLE}\nThen run `shop/tax.py`:\n~~~bash\npython shop/tax.py\n~~~",
    "shell under the heading": f"### shop/cart.py\n{WHOLE}\n### shop/cart.py\n~~~sh\npytest\n~~~",
    "output": f"{WHOLE}\nIt prints:\n~~~\n120.0\n~~~",
    "quotation": f"The bug is in `cart.py`:\n~~~python\n    return net * 2\n~~~\nFixed:\n{WHOLE}",
    "before and after": f"shop/cart.py\n~~~python\n{CART}~~~\nshop/cart.py\n{WHOLE}",
    "correction": f"shop/cart.py\n~~~python\ndef total(): ...\n~~~\nNo.\n\nshop/cart.py\n{WHOLE}",
    "excerpt": f"{WHOLE}\nThe key:\n~~~python\ndef total(prices):\n    net = sum(prices)\n~~~",
    "example of a file": f"shop/cart.py\n{WHOLE}\nCall it, with `shop/tax.py`:\n{USAGE}",
    "example in a file": f"shop/cart.py\n{WHOLE}\nYou could try it in `main.py`:\n{USAGE}",
    "explaining diff": f"shop/cart.py\n{WHOLE}\nIn short:\n~~~diff\n- * 2\n+ * rate()\n~~~",
    "diff and whole": f"~~~diff\n{HEADER}@@\n{HUNK}~~~\nshop/cart.py\n{WHOLE}",
    "whole and diff": f"shop/cart.py\n{WHOLE}\nThe change:\n~~~diff\n{HEADER}@@\n{HUNK}~~~",
    "an unchanged file too": f"shop/cart.py\n{WHOLE}\nshop/tax.py\n~~~python\n{TAX}~~~",
    "block with no fence": f"shop/cart.py\n{BLOCK}",
    "block with its name inside": f"~~~python\nshop/cart.py\n{BLOCK}\n~~~",
    "block with the wrong name": f"shop/tax.py\n~~~\n{BLOCK}\n~~~",
    "short markers": f"shop/cart.py\n{BLOCK}".replace("<<<", "<<").replace("===", "=="),
    "block with no indent": f"shop/cart.py\n{BLOCK}".replace("    ", ""),
    "block with more indent": f"shop/cart.py\n{BLOCK}".replace("    ", "        "),
    "block with trailing space": f"shop/cart.py\n{BLOCK}".replace("* 2", "* 2  "),
    "part of a line": "shop/cart.py\n<<<<<<< SEARCH\n* 2\n=======\n* rate()\n>>>>>>> REPLACE",
    "elision": "shop/cart.py\n" + BLOCK.replace("    ret", "def total(prices):\n...\n    ret"),
    "divider as the end": f"shop/cart.py\n~~~\n{BLOCK}\n~~~".replace(">>>>>>> REPLACE", "======="),
    "right numbers": f"~~~diff\n{HEADER}@@ -5,2 +5,2 @@\n{HUNK}~~~",
    "wrong numbers": f"~~~diff\n{HEADER}@@ -50,1 +70,9 @@ def total\n{HUNK}~~~",
    "no numbers": f"~~~diff\n{HEADER}@@ ... @@\n{HUNK}~~~",
    "no hunk header": f"~~~diff\n{HEADER}{HUNK}~~~",
    "no prefixes": f"~~~\n--- shop/cart.py\t2024-01-01\n+++ shop/cart.py\n@@ -5 +5 @@\n{HUNK}~~~",
    "backup name": f"~~~\n--- shop/cart.py.orig\n+++ shop/cart.py\n@@ -5 +5 @@\n{HUNK}~~~",
    "unfenced diff": f"Fix:\n\n{HEADER}@@ -5,2 +5,2 @@\n{HUNK}\n- It uses the rate.\n",
    "unfenced and miscounted": f"{HEADER}@@ -5,7 +5,7 @@\n{HUNK}\n- It uses the rate.\n",
    "context with no space": f"~~~diff\n{HEADER}@@\n\ndef total(prices):\n{HUNK}~~~",
    "lost blank lines": f"~~~diff\n{HEADER}@@\n from shop.tax import rate\n"
    f" def total(prices):\n{HUNK}~~~",
    "wrong outer context": f"~~~diff\n{HEADER}@@\n def total(items):\n{HUNK} # end\n~~~",
    "starred": f"*** Begin Patch\n*** Update File: shop/cart.py\n@@ def total\n{HUNK}*** End Patch",
}  # fmt: skip


@pytest.mark.parametrize("answer", RIGHT.values(), ids=RIGHT)
def test_one_fix_however_it_is_written(answer):
    assert changes(answer) == MENDED


@pytest.mark.parametrize("answer", [WHOLE, f"shop/cart.py\n{BLOCK}", f"{HEADER}@@\n{HUNK}"])
def test_a_file_keeps_its_line_ends_and_mark(answer):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    assert changes(answer, {"shop/cart.py": saved(CART)}) == {"shop/cart.py": saved(FIXED)}


@pytest.mark.parametrize(
    "answer",
    [
        "shop/fee.py\n~~~python\nFEE = 1\n~~~",
        "Create a new file, `shop/fee.py`:\n~~~python\nFEE = 1\n~~~",
        "~~~python\n# shop/fee.py\nFEE = 1\n~~~",
        "shop/fee.py\n~~~\n<<<<<<< SEARCH\n=======\nFEE = 1\n>>>>>>> REPLACE\n~~~",
        "~~~diff\n--- /dev/null\n+++ b/shop/fee.py\n@@ -0,0 +1,5 @@\n+FEE = 1\n~~~",
        "~~~diff\n--- a/shop/fee.py\n+++ b/shop/fee.py\n@@ -0,0 +1 @@\n+FEE = 1\n~~~",
        "*** Add File: shop/fee.py\n+FEE = 1\n*** End Patch",
    ],
)
def test_a_new_file(answer):
    assert changes(f"{answer}\n\nshop/cart.py\n{WHOLE}") == MENDED | {"shop/fee.py": "FEE = 1\n"}


@pytest.mark.parametrize(
    "answer",
    [
        "Delete shop/tax.py",
        "- Remove the file `shop/tax.py`.",
        "**shop/tax.py** (deleted)",
        "--- a/shop/tax.py\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-def rate():\n",
        "diff --git a/shop/tax.py b/shop/tax.py\ndeleted file mode 100644",
    ],
)
def test_a_deleted_file(answer):
    assert changes(answer) == {"shop/tax.py": None}


@pytest.mark.parametrize(
    "answer",
    [
        "Rename `shop/tax.py` to `shop/vat.py`",
        "diff --git a/shop/tax.py b/shop/vat.py\nrename from shop/tax.py\nrename to shop/vat.py",
        "--- a/shop/tax.py\n+++ b/shop/vat.py\n@@\n def rate():\n",
        f"1. Rename shop/tax.py to shop/vat.py\n\nshop/vat.py\n~~~\n{TAX}~~~",
    ],
)
def test_a_renamed_file(answer):
    assert changes(answer) == {"shop/tax.py": None, "shop/vat.py": TAX}


@pytest.mark.parametrize(
    ("path", "fence", "text"),
    [
        ("README.md", "```", "# Shop\n\n```sh\npytest\n```\n\nEnd.\n"),
        ("README.md", "```", "# Shop\n\nRun:\n```\npytest\n```\n"),
        ("README.md", "````", "```\npytest\n```\n"),
        ("shop/tax.py", "```", 'def rate():\n    """As:\n\n    ```\n    f()\n    ```\n    """\n'),
        ("shop/tax.py", "```", 'HELP = """\n```python\nrate()\n```\n"""\n'),
        ("shop/tax.py", "```", f'def rate():\n    pass\n\n\nHELP = """\n{BLOCK}\n"""\n'),
        ("shop/__init__.py", "```", ""),
        ("Makefile", "```", "all:\n\tpytest\n"),
    ],
)  # fmt: skip
def test_a_whole_file_is_taken_as_it_is(path, fence, text):
    answer = f"{path}\n{fence}\n{text}{fence}\n\nshop/cart.py\n{WHOLE}"
    assert changes(answer) == MENDED | {path: text}


def test_markers_and_fences_as_a_files_own_text():
    files = {"a.rst": "Title\n=======\n```\nold\n```\n"}
    new = {"a.rst": files["a.rst"].replace("old", "new")}
    block = f"<<<<<<< SEARCH\n{files['a.rst']}=======\n{new['a.rst']}>>>>>>> REPLACE"
    assert changes(f"a.rst\n~~~\n{block}\n~~~", files) == new
    assert changes("~~~diff\n--- a.rst\n+++ a.rst\n@@\n ~~~\n-old\n+new\n ~~~\n~~~", files) == new


def test_a_block_takes_the_first_match_and_a_hunk_the_nearest():
    files = {"a.txt": "x\n1\nx\n2\nx\n"}
    block = "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE"
    assert changes(f"a.txt\n{block}", files) == {"a.txt": "y\n1\nx\n2\nx\n"}
    assert changes("~~~diff\n@@ -9 +9 @@\n-x\n+y\n~~~", files) == {"a.txt": "x\n1\nx\n2\ny\n"}


def test_an_unnamed_block_is_the_one_file_that_the_task_asks_for():
    assert changes("~~~python\nX = 1\n~~~", edit=("shop/new.py",)) == {"shop/new.py": "X = 1\n"}
    renamed = "def sum_up(prices):\n    return 1\n"
    assert changes(f"~~~\n{renamed}~~~", edit=("shop/cart.py",)) == {"shop/cart.py": renamed}


@pytest.mark.parametrize("answer", ["", "I cannot do that.", USAGE, "~~~bash\nrm shop/tax.py\n~~~"])
def test_no_edit(answer):
    with pytest.raises(NoEditError):
        changes(answer)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (f"shop/cart.py\n{BLOCK}".replace("* 2", "* 3"), "(?s)not match shop/cart.py.*3.*net . 2"),
        (f"{HEADER}@@\n{HUNK}".replace("* 2", "* 3"), "(?s)not match shop/cart.py.*3.*net . 2"),
        (f"{HEADER}@@\n{HUNK}".replace("cart", "basket"), "shop/basket.py, and there is no such"),
        (f"shop/cart.py\n{BLOCK}".partition(">>>")[0], "lacks its line >>>>>>> REPLACE"),
        ("~~~python\ndef other():\n    pass\n~~~", "does not say which file"),
        ("../x.py\n~~~\n1\n~~~", "outside the task's folder"),
        ("shop/../../x.py\n~~~\n1\n~~~", "outside the task's folder"),
        ("/shop/cart.py\n~~~\n1\n~~~", "outside the task's folder"),
        ("--- /dev/null\n+++ b/../x.py\n@@\n+1", "outside the task's folder"),
        ("Rename shop/tax.py to ../tax.py", "outside the task's folder"),
        (f"--- /dev/null\n+++ b/{'x' * 300}\n@@\n+1", "cannot be the path"),
        ("--- /dev/null\n+++ b/shop\n@@\n+1", "both a file and a folder"),
        (f"shop/cart.py\n{BLOCK}\n" * 2001, "limit of 2,000"),
    ],
    ids=range(13),
)
def test_an_answer_that_does_not_apply_says_why(answer, why):
    with pytest.raises(EditError, match=why):
        changes(answer, hidden={"tests/test_it.py": ""})


@pytest.mark.parametrize(
    "path",
    [
        *("tests", "shop/conftest.py", "sitecustomize.py", "node_modules/jest/index.js"),
        *("pytest.py", "tests/unittest/__init__.py", "tests/test_it/__init__.py", "test_mine.py"),
    ],
)
def test_what_is_the_tasks_is_set_aside(path):
    answer = f"{HEADER}@@\n{HUNK}--- /dev/null\n+++ b/{path}\n@@\n+1"
    assert changes(answer, hidden={"tests/test_it.py": ""}) == MENDED


@pytest.mark.parametrize(
    ("path", "edit", "allowed"),
    [
        ("shop/json.py", (), True),
        ("shop/a/b.py", ("shop/*.py",), False),
        ("shop/a/b.py", ("shop/**/*.py",), True),
        ("shop/a/b.py", ("shop",), True),
        ("shop/a/b.py", ("*.py",), True),
        ("shop/a/b.py", ("b.py",), False),
        ("pages/[id].js", ("pages/[id].js",), True),
        ("conftest.py", ("*.py",), False),
        ("shop/conftest.py", ("shop",), False),
        ("conftest.py", ("**",), False),
        ("conftest.py", ("conftest.py",), True),
        ("shop/conftest.py", ("**/conftest.py",), True),
        ("jest.config.js", ("jest.config.*",), True),
        ("queue.py", ("queue.py",), True),
    ],
)
def test_what_edit_allows(path, edit, allowed):
    answer = f"--- /dev/null\n+++ b/{path}\n@@\n+1"
    assert changes(answer, edit=edit) == ({path: "1\n"} if allowed else {})


@pytest.mark.parametrize(
    "answer",
    [
        "shop/tax.py\n~~~\nmine\n~~~",
        "Delete shop/tax.py",
        "shop/tax.py\n<<<<<<< SEARCH\nguess\n=======\n>>>>>>> REPLACE",
        "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@\n-guess\n",
    ],
)
def test_an_edit_of_a_hidden_path_is_left_out(answer):
    assert changes(f"shop/cart.py\n{WHOLE}\n{answer}", hidden={"shop/tax.py": "secret"}) == MENDED


def test_a_patch_is_exact():
    assert changes(f"{HEADER}@@ -9,2 +9,2 @@\n{HUNK}-- \n2.43.0\n", form="patch") == MENDED
    assert changes(f"{HEADER}@@ -5,2 +5,2 @@\n{HUNK}".replace("\n", "\r\n"), form="patch") == MENDED
    with pytest.raises(EditError, match="does not match"):
        changes(f"{HEADER}@@ -4,3 +4,3 @@\n def total(items):\n{HUNK}", form="patch")
    with pytest.raises(EditError, match="is there already"):
        changes("--- /dev/null\n+++ b/README.md\n@@ -0,0 +1 @@\n+1\n", form="patch")


@pytest.mark.parametrize(("real", "typed"), [("  ", "    "), ("    ", "  "), ("\t", "    ")])
def test_new_lines_get_the_files_own_step_of_indentation(real, typed):
    old, new = "def f(n):\n>if n:\n>>return 1\n", "def f(n):\n>if n:\n>>if 2:\n>>>return 1\n>pass\n"
    search, replace = (text.partition("\n")[2].replace(">", typed) for text in (old, new))
    block = f"m.py\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE"
    assert changes(block, {"m.py": old.replace(">", real)}) == {"m.py": new.replace(">", real)}


def test_an_insertion_whose_anchor_is_not_there_does_not_apply():
    patch = (
        "*** Begin Patch\n*** Update File: shop/tax.py\n@@ def fee():\n+    x = 1\n*** End Patch"
    )
    with pytest.raises(EditError, match="def fee"):
        changes(patch)


def test_a_file_that_a_heredoc_writes():
    assert changes(f"~~~bash\ncat > shop/cart.py <<'EOF'\n{FIXED}EOF\n~~~") == MENDED
