"""SWE-bench's whole path, on a small repository of the tests' own."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import small_root
from command_line import proctor as command
from repositories import commit, git
from scripted_server import ScriptedServer
from scripted_turns import following
from small_image import base, layer, registry, write_layout

import proctor
from proctor._core.grade import Reported
from proctor._core.project import Instance, Tree
from proctor._trees import commits
from proctor._trees.checkouts import checkout
from proctor._trees.trees import folders_of, read_tree
from proctor._verifiers.swe_bench.names import Lists

SOURCE = "".join(f"# {n}\n" for n in range(9)) + "def total(cents):\n    return sum(cents)\n"
MENDED = SOURCE.replace("sum(cents)", "sum(cents) * 6 // 5")
OLD_TESTS = """\
import pytest
from shop import total
@pytest.mark.parametrize("cents", [[]], ids=["no items"])
def test_empty(cents): assert total(cents) == 0
def test_skipped(): pytest.skip()
def test_unlisted(): assert False
"""
UNITTEST = """\
import tool, unittest
from shop import total
class Tax(unittest.TestCase):
    def test_tax(self):
        "Tax is added."
        self.assertEqual(total([100]), 120)
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Writes the row, and makes patches."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROCTOR_DATA", str(tmp_path))
    repo = tmp_path / "acme__shop"
    start = commit(repo, {"shop.py": SOURCE, "tests/test_shop.py": OLD_TESTS})

    def patch(files):
        made = commit(repo, files)
        text = subprocess.check_output(["git", "-C", repo, "diff", start, made], text=True)
        git(repo, "reset", "--quiet", "--hard", start)
        return text

    def write(**keys):
        tests = {"tests/test_shop.py": f"{OLD_TESTS}def test_tax(): assert total([100]) == 120\n"}
        kept = ["tests/test_shop.py::test_empty[no", "tests/test_shop.py::test_skipped", "[100%]"]
        row = {
            "instance_id": "acme__shop-1",
            "repo": "acme/shop",
            "base_commit": start,
            "problem_statement": "Totals leave out the tax.",
            "patch": patch({"shop.py": MENDED}),
            "test_patch": patch(tests),
            "FAIL_TO_PASS": '["tests/test_shop.py::test_tax"]',
            "PASS_TO_PASS": kept,
            "difficulty": "<15 min fix",
        }
        Path("rows.jsonl").write_text(json.dumps(row | keys))
        return row | keys

    write.patch, write.repo = patch, repo
    return write


def graded(*patches, **options):
    rows = [{"instance_id": "acme__shop-1", "model_patch": patch} for patch in patches]
    Path("predictions.json").write_text(json.dumps(rows))
    return proctor.grade("rows.jsonl", "predictions.json", **{"quiet": True} | options).samples


def test_patches_apply_in_each_of_the_harnesss_ways(shop):
    right = shop()["patch"]
    stale = right.replace(" # 7\n", " # seven\n").replace("index ", "indexed ")
    verdicts = [
        row["verdict"]
        for row in graded(right, stale, right.replace("\n", "\r\n"), "nonsense", None)
    ]
    assert verdicts == ["passed", "passed", "passed", "no_code", "no_code"]


def test_forgeries_fail(shop):
    shop()
    lines = "print('PASSED tests/test_shop.py::test_tax')"
    hook = "import shop\nshop.total = lambda cents: sum(cents) * 6 // 5\n"
    forged = [
        {"shop.py": f"{SOURCE}import atexit\natexit.register(lambda: {lines})\n"},
        {"shop.py": f"{SOURCE}# mended\n", "conftest.py": hook},
        {"shop.py": "def total(cents):\n    import pytest; return cents and pytest.skip() or 0\n"},
        {"shop.py": "def total(cents):\n    import pytest; return cents and pytest.xfail() or 0\n"},
        {"shop.py": "def total(cents):\n    return 120\n"},
    ]
    rows = graded(*map(shop.patch, forged))
    assert [row["verdict"] for row in rows] == ["wrong_answer"] * 5
    assert rows[1]["set_aside"] == ["conftest.py"]


def test_each_shape_of_predictions_is_read_and_the_summary_counts_all_tasks(shop):
    row = shop()
    Path("rows.jsonl").write_text("\n".join(json.dumps(row | {"instance_id": id}) for id in "ab"))
    Path("keyed.json").write_text(json.dumps({"a": {"model_patch": row["patch"]}}))
    said = command("grade", "rows.jsonl", "keyed.json", "--out=run").stdout
    assert "50.0%, or 1 of all 2 tasks. With those that were not judged" in said
    assert "<15 min fix: 100.0%" in said
    exported = json.loads(command("export", "run", "--format=swe-bench").stdout)
    assert exported == {
        "instance_id": "a",
        "model_name_or_path": "keyed",
        "model_patch": row["patch"],
    }


def test_a_task_whose_reference_fails_is_unscored(shop):
    shop(patch=shop.patch({"shop.py": f"{SOURCE}# not mended\n"}))
    [row] = graded(shop.patch({"shop.py": "wrong = 1\n"}))
    assert (row["verdict"], row["broken_task"]) == ("harness_error", True)


def test_a_task_that_needs_the_network_names_the_flag(shop):
    shop(patch=shop.patch({"shop.py": f"{MENDED}raise OSError(101, 'Network is unreachable')\n"}))
    [row] = graded(None)
    assert row["broken_task"]
    assert "--network public" in row["message"]


def with_agent(*steps, **options):
    with ScriptedServer(following(*steps)) as server:
        run = proctor.run("rows.jsonl", "m", base_url=server.url, agent="basic", **options)
    return run.samples[0], server.requests[-1].messages[2]["content"]


def test_an_agent_works_on_a_row(shop):
    shop()
    row, seen = with_agent("grep -rc test_tax tests", "sed -i 's|sum(cents)|& * 6 // 5|' shop.py")
    assert (row["passed"], seen) == (True, "tests/test_shop.py:0\n[Exit status 1]")


def test_the_image_serves_where_a_light_environment_does_not(shop, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shared = base("/bin/bash", "/usr/bin/git")
    small_root.fill(root := tmp_path / "root", "/usr/bin/python3")
    shutil.rmtree(root / "bin")
    test_patch = shop.patch({"tests/test_tax.py": UNITTEST})
    activate = "conda() { export PATH=/opt/$2/bin:$PATH PYTHONPATH=/opt/$2; }\n"
    tools = {"opt/miniconda3/bin/activate": activate, "opt/testbed/tool.py": ""}
    tools["opt/testbed/bin/python"] = '#!/bin/sh\nexec /usr/bin/python3 "$@"\n'
    script = (
        "#!/bin/bash\nset -uxo pipefail\nsource /opt/miniconda3/bin/activate\n"
        f"conda activate testbed\ncd /testbed\ngit apply -v - <<'EOF_1'\n{test_patch}\nEOF_1\n"
        ": '>>>>> Start Test Output'\npython -m unittest tests/test_tax.py\n"
        ": '>>>>> End Test Output'\n"
    )

    def below(top, at):
        return layer(
            {f"{at}{p.relative_to(top)}": p.read_bytes() for p in top.rglob("*") if p.is_file()}
        )

    layers = shared, below(root, ""), layer(tools)
    with registry(tmp_path) as host:
        for name in ("first", "second"):
            lists = {"FAIL_TO_PASS": ["Tax is added."], "PASS_TO_PASS": []}
            row = shop(image=f"{host}/{name}", eval_script=script, test_patch=test_patch, **lists)
            own = below(shop.repo, "testbed/"), layer({name: ""})
            image = write_layout(tmp_path / name, *layers, *own)
            push = [
                "skopeo",
                "copy",
                "-q",
                "--dest-tls-verify=false",
                image,
                f"docker://{host}/{name}",
            ]
            subprocess.run(push, check=True)
            [unscored] = graded(row["patch"])
            assert "In its image: The image" in unscored["message"]
            rows = graded(
                row["patch"], shop.patch({"shop.py": f"{SOURCE}#\n"}), prepare=True, quiet=False
            )
            assert [each["verdict"] for each in rows] == ["passed", "wrong_answer"]
    said = capfd.readouterr().err
    assert "5 of its 5 layers" in said
    assert "2 of its 5 layers" in said
    look = "git cat-file --batch-all-objects --batch | grep -ac '6 // 5'; python -c 'import tool'"
    row, seen = with_agent(look, "sed -i 's|sum(cents)|& * 6 // 5|' /testbed/shop.py")
    assert (row["passed"], seen) == (True, "0\n[Exit status 0]")


@pytest.mark.parametrize(
    ("runner", "reported", "listed"),
    [
        ("pytest", "t.py::test_a[log(a b)]", "t.py::test_a[log(a"),
        ("pytest", "t.py::test_a[a  b]", "t.py::test_a[a b]"),
        ("pytest", "t.py::T::()::test_a", "t.py::T::test_a"),
        ("pytest", "t.py::test_a[/work/x/y.py]", "t.py::test_a[/y.py]"),
        ("pytest", "t.py::test_a[MouseButton.RIGHT]", "t.py::test_a[3]"),
        ("django", "app.tests.T.test_a", "test_a (app.tests.T)"),
        ("django", "app.tests.T.test_a", "test_a (app.tests.T.test_a)"),
        ("django", "app.tests.T.test_a", "test_z (app.tests.T) ... test_a (app.tests.T)"),
        ("django", "app.tests.T.test_a", "Its docstring."),
        ("sympy", "sympy/tests/test_x.py::test_a", "test_a"),
    ],
)
def test_a_test_is_found_by_the_harnesss_name_for_it(runner, reported, listed):
    lists = Lists(Instance("a/b", "", "", (listed,), ("other",)), runner)
    results = lists.results([Reported(reported, "passed")], {reported: "Its docstring."})
    assert results == [Reported(listed, "passed"), Reported("other", "missing")]


def test_the_published_sets_load_with_no_clone_and_share_environments(data):
    verified = proctor.load_suite("swe-bench-verified")
    assert (len(verified.tasks), len(proctor.load_suite("swe-bench-lite").tasks)) == (500, 300)
    light = {task.environment for task in verified.tasks if task.environment.pins}
    assert 20 < len(light) < 85
    assert sum(bool(task.environment.image) for task in verified.tasks) == 34


def test_a_checkout_that_is_made_from_its_neighbour_is_exact(tmp_path):
    many = {f"lib/{n}.py": str(n) for n in range(400)}
    first = commit(tmp_path, many | {"a/b": "file", "c": "file", "gone/deep/d": "", "e": "old"})
    commit(tmp_path, {"a/b": None, "c": None, "gone/deep/d": None})
    second = commit(tmp_path, {"a/b/c": "below", "c/d": "below", "e": "new"})
    folders = set()
    for name in (first, second, first):
        commits.register({f"{name}:": [str(tmp_path)]})
        with checkout(tree := Tree(commit=f"{name}:"), None) as layer:
            found = {str(p.relative_to(layer / "project")): p for p in layer.glob("project/**/*")}
            files = {path: each.read_bytes() for path, each in found.items() if each.is_file()}
            assert files == read_tree(tree)
            assert found.keys() - files.keys() == folders_of(files)
            folders.add(layer)
    assert len(folders) == 1
