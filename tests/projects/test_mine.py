"""`proctor mine`, on small histories of the tests' own."""

import json
import shutil
from pathlib import Path

import pytest
from command_line import proctor as command
from hypothesis import given
from hypothesis import strategies as st
from programs import need
from repositories import commit, git
from scripted_server import ScriptedServer

import proctor
from proctor._mining import prompts, suite_file
from proctor._mining.history import changes
from proctor._mining.needs import with_needs
from proctor._tasks import limits
from proctor._tasks.formats.yaml_file import yaml_rows

TOTAL = "def total(cents):\n    return sum(cents)\n"
TAXED = "def total(cents):\n    return sum(cents) * 6 // 5\n"
OLD = (
    "from shop import *\ndef test_empty(): assert total([]) == 0\ndef test_stale(): assert False\n"
)
TAX = "from shop import *\ndef test_tax(): assert total([100]) == 120\n"
ROUND = "def rounded(cents,\n        step=5):\n    return cents // step * step\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repo = tmp_path / "shop"
    commit(repo, {"shop.py": TOTAL, "tests/test_old.py": OLD})
    message = (
        "Totals leave out the tax of 20% (#7)\n\nFixes #6\nSigned-off-by: Test <test@localhost>"
    )
    commit(repo, {"shop.py": TAXED, "tests/test_tax.py": TAX}, message)
    return repo


def test_fixes_are_kept_and_each_other_commit_has_its_reason(shop):
    commit(shop, {"README": "Hello"}, "Describe it")
    commit(shop, {"shop.py": f"{TAXED}# neat\n", "tests/test_tax.py": f"{TAX}# neat\n"}, "Tidy")
    git(shop, "checkout", "--quiet", "-b", "rounding")
    commit(shop, {"shop.py": TAXED + ROUND}, "Fix")
    commit(
        shop, {"tests/test_round.py": "import shop\ndef test_it(): assert shop.rounded(7) == 5\n"}
    )
    git(shop, "checkout", "--quiet", "main")
    git(shop, "merge", "--quiet", "--no-ff", "-m", "Merge branch 'rounding'", "rounding")
    (shop / "shop.py").write_text("unsaved work")

    mined = json.loads(command("mine", "shop", "--out=ours.yaml", "--json").stdout)
    assert [each["fail_to_pass"] for each in mined["kept"]] == [
        ["tests/test_round.py::test_it"],
        ["tests/test_tax.py::test_tax"],
    ]
    assert mined["reasons"] == {
        "it changes no source": 2,
        "it changes no test file": 1,
        "its tests pass before the fix": 1,
        "it has no parent in this clone": 1,
    }
    assert git(shop, "status", "--short") == "M shop.py"
    merged, tax = proctor.load_suite("ours.yaml").tasks
    assert (tax.prompt, tax.date, tax.tags) == (
        "Totals leave out the tax of 20%",
        "2025-06-10",
        ("pytest",),
    )
    assert merged.prompt.endswith("- shop.py: `def rounded(cents, step=5)`")
    assert prompts.VAGUE in merged.tags
    assert tax.project.must_pass == ("tests/test_tax.py::test_tax", "tests/")
    assert proctor.validate("ours.yaml", quiet=True).ok

    breaking = {"task_id": tax.id, "reply": "shop.py\n```\ndef total(cents): return 120\n```"}
    (shop.parent / "breaking.jsonl").write_text(json.dumps(breaking))
    assert (
        "test_empty"
        in proctor.grade("ours.yaml", "breaking.jsonl", quiet=True).samples[0]["message"]
    )


def test_a_prompt_gets_the_message_and_the_method_that_the_tests_need(shop):
    cart = "class Cart:\n    def clear(self): pass\nclass Till:\n    cents = 0\n"
    stamped = "import pytest, time\n@pytest.mark.parametrize('at', [time.time()])\n"
    commit(shop, {"cart.py": cart, "tests/test_time.py": f"{stamped}def test_time(at): pass\n"})
    method = "    def clear(self, key):\n        raise KeyError(f'{key} does not open this till')\n"
    test = (
        "import cart, pytest\ndef test_key():\n"
        "    with pytest.raises(KeyError, match='5 does not open this till'):\n"
        "        cart.Till().clear(5)\n"
    )
    commit(shop, {"cart.py": cart + method, "tests/test_till.py": test}, "Lock it")
    [kept] = proctor.mine("shop", "ours.yaml", limit=1, quiet=True).kept
    assert kept.fail_to_pass == ("tests/test_till.py::test_key",)
    assert proctor.load_suite("ours.yaml").tasks[0].prompt == (
        "Lock it\n\nThe tests use these new names:\n- cart.py: `def clear(self, key)`\n\n"
        "The tests expect these texts:\n- `does not open this till`"
    )


def prompt_for(repo, files):
    commit(repo, {"shop.py": "rate = 1\n"})
    fix = commit(repo, files)
    (suite := repo / "t.yaml").write_text(f"- {{prompt: Go, repo: ., fix: {fix}, runner: pytest}}")
    [task] = proctor.load_suite(suite).tasks
    return with_needs("Go", task)


def test_a_prompt_gets_the_setting_that_the_tests_set(tmp_path):
    source = 'rate = getattr(settings, "SHOP_RATE", 1)\n'
    files = {"shop.py": source, "test_a.py": "override_settings(SHOP_RATE=2)\n"}
    assert prompt_for(tmp_path, files).endswith("- shop.py: `SHOP_RATE`")


@pytest.mark.parametrize(
    ("use", "definition", "listed"),
    [
        ("def find():\n    return fresh\n", "def fresh(a): pass\n", "def fresh(a)"),
        ("class Child(fresh): pass\n", "class fresh: pass\n", "class fresh"),
        ("def find(a=fresh): pass\n", "fresh = 1\n", "fresh"),
        ("def find(a):\n    return a.fresh\n", "class Till:\n    fresh: int\n", "fresh"),
        ("def find(a):\n    if a.fresh == 1: pass\n", "def go(a):\n    a.fresh = 1\n", "fresh"),
    ],
)
@pytest.mark.parametrize("user", ["a.py", "z.py"])
def test_a_new_name_is_listed_in_the_file_that_defines_it(tmp_path, user, use, definition, listed):
    files = {user: use, "till.py": definition, "test_a.py": "import till\nassert till.fresh\n"}
    assert prompt_for(tmp_path, files).endswith(f"names:\n- till.py: `{listed}`")


def test_a_method_is_listed_where_the_product_defines_it_and_not_in_an_example(tmp_path):
    method = "class Till {\n  fresh(a) {\n  }\n}\n"
    files = {"a.js": "  return till.fresh(1);\n", "examples/a.js": method, "till.js": method}
    files["test_a.py"] = "till.fresh(1)\n"
    assert prompt_for(tmp_path, files).endswith("names:\n- till.js: `fresh`")


def add_fix(repo, name):
    test = f"import {name}\ndef test_{name}(): assert {name}.VALUE\n"
    commit(repo, {f"{name}.py": "VALUE = 1\n", f"tests/test_{name}.py": test}, f"Add {name}")


def test_a_second_run_adds_new_commits_and_keeps_edits_and_removals(shop, tmp_path):
    add_fix(shop, "one")
    proctor.mine("shop", out := tmp_path / "ours.yaml", quiet=True)
    head, _, tax = out.read_text().split("  - name: ")
    edited = f"{head}  # Mine.\n  - name: {tax.replace('leave out', 'forget')}name: ours\n"
    out.write_bytes(edited.replace("\n", "\r\n").encode())
    add_fix(shop, "two")
    mined = proctor.mine("shop", out, quiet=True)
    assert [each.is_new for each in mined.kept] == [False, True]
    assert mined.reasons["you removed it from the suite"] == 1
    assert b"  # Mine.\r\n" in out.read_bytes()
    assert [task.prompt[:13] for task in proctor.load_suite(out).tasks] == [
        "Totals forget",
        "Add two",
    ]


@pytest.mark.parametrize("anew", [None, "", "config: {timeout: 99}\ntests: []\n"])
def test_a_suite_that_is_begun_again_gets_the_tasks_of_the_one_before(shop, anew):
    add_fix(shop, "one")
    out = Path("ours.yaml")
    assert len(proctor.mine("shop", out, quiet=True).kept) == 2
    out.unlink() if anew is None else out.write_text(anew)
    proctor.mine("shop", out, limit=1, quiet=True)
    assert [each.is_new for each in proctor.mine("shop", out, quiet=True).kept] == [False, True]


def test_a_removed_task_stays_out_of_an_emptied_suite_and_under_another_config(shop):
    proctor.mine("shop", out := Path("ours.yaml"), quiet=True)
    out.write_text(out.read_text().partition("  - name: ")[0])
    add_fix(shop, "one")
    assert [each.subject for each in proctor.mine("shop", out, quiet=True).kept] == ["Add one"]
    out.write_text(out.read_text().replace("config:\n", "config:\n  timeout: 99\n"))
    assert proctor.mine("shop", out, quiet=True).reasons["you removed it from the suite"] == 1


def test_a_commit_that_one_package_drops_is_tried_for_another(tmp_path):
    start = {"shop.py": TOTAL, "tests/test_old.py": OLD}
    fixes = {"a": {"shop.py": f"{TOTAL}# neat\n", "tests/test_old.py": f"{OLD}# neat\n"}}
    fixes["b"] = {"shop.py": TAXED, "tests/test_tax.py": TAX}
    for files in (dict.fromkeys("ab", start), fixes):
        commit(tmp_path / "all", {f"{n}/{p}": text for n in "ab" for p, text in files[n].items()})
    mined = [proctor.mine(tmp_path / "all" / n, tmp_path / "ours.yaml", quiet=True) for n in "ab"]
    assert [len(each.kept) for each in mined] == [0, 1]


def test_a_suite_too_large_for_yaml_goes_on_in_another_file(shop, monkeypatch):
    add_fix(shop, "one")
    add_fix(shop, "two")
    monkeypatch.setattr(limits, "YAML_BYTES", 1600)
    assert len(proctor.mine("shop", "ours.yaml", limit=2, quiet=True).kept) == 2
    assert len(proctor.mine("shop", "ours.yaml", quiet=True).kept) == 3
    assert (shop.parent / "ours.more.jsonl").exists()
    assert len(proctor.load_suite("ours.yaml").tasks) == 3


def test_a_model_rewrites_the_prompt_and_one_that_gives_the_fix_away_is_flagged(shop):
    with ScriptedServer(lambda _: "The total should be `sum(cents) * 6 // 5`, with tax.") as server:
        proctor.mine("shop", "ours.jsonl", model="m", base_url=server.url, quiet=True)
    assert "total([100]) == 120" in server.requests[0].prompt
    [task] = proctor.load_suite("ours.jsonl").tasks
    assert task.tags == ("pytest", prompts.REVEALING, prompts.BY_A_MODEL)


def test_a_commit_keeps_to_its_time(shop):
    commit(shop, {"shop.py": TOTAL, "tests/test_slow.py": "import time\ntime.sleep(100)\n"})
    mined = proctor.mine(
        "shop", "ours.yaml", commit_timeout=1, until="2025-06-10", limit=1, quiet=True
    )
    assert mined.dropped[0].reason == "its tests take more than 1 s"


PACKAGES = {
    "go": (
        {
            "go.mod": "module shop\n\ngo 1.19\n",
            "shop.go": "package shop\nfunc Tax() int { return 0 }\n",
        },
        "shop.go",
        {
            "shop_test.go": 'package shop\nimport "testing"\n'
            "func TestTax(t *testing.T) { if Tax() != 1 { t.Fail() } }\n"
        },
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn tax() -> i32 { return 0 }\n",
        },
        "src/lib.rs",
        {"tests/tax.rs": "#[test]\nfn tax() { assert_eq!(shop::tax(), 1); }\n"},
    ),
    "node": (
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "shop.js": "exports.tax = () => { return 0 };\n",
        },
        "shop.js",
        {
            "test/tax.test.js": "require('node:test')('tax', () =>\n"
            "  require('assert').equal(require('../shop').tax(), 1));\n"
        },
    ),
}


@pytest.mark.parametrize("runner", PACKAGES)
def test_a_package_of_a_monorepo_in_each_language(tmp_path, runner):
    need(*{"cargo": ["cargo"], "node": ["npm"]}.get(runner, []))
    files, source, tests = PACKAGES[runner]
    fix = {source: files[source].replace("return 0", "return 1"), **tests}
    for each in (files, fix):
        commit(tmp_path / "all", {f"packages/shop/{path}": text for path, text in each.items()})
    for at, folder in enumerate(("all", "all/packages/shop")):
        mined = proctor.mine(tmp_path / folder, out := tmp_path / f"{at}.yaml", quiet=True)
        assert [each.tags[0] for each in mined.kept] == [runner], mined.dropped
    assert out.read_text() == (tmp_path / "0.yaml").read_text()
    validation = proctor.validate(out, mutants=2, quiet=True)
    assert validation.ok, validation.problems
    assert validation.strength == 1


def rust(rate, *checks):
    tests = "".join(
        f"    #[test]\n    fn t{n}() {{ assert!({c}); }}\n" for n, c in enumerate(checks)
    )
    return f"{rate}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{tests}}}\n"


def test_rusts_tests_in_the_source_of_a_member_are_the_tasks(tmp_path, monkeypatch):
    need("cargo")
    monkeypatch.chdir(tmp_path)
    manifest = PACKAGES["cargo"][0]["Cargo.toml"]
    old, path = "pub fn tax(c: i32) -> i32 { c }", "tax/src/lib.rs"
    new = "pub fn tax(c: i32) -> i32 { c + c / 5 }\npub fn rate() -> i32 { 20 }"
    start = {
        "Cargo.toml": f'{manifest}[workspace]\nmembers = ["tax"]\n',
        "src/lib.rs": "",
        "tax/Cargo.toml": manifest.replace("shop", "tax"),
        path: rust(old, "tax(0) == 0"),
    }
    commit(tmp_path / "shop", start)
    fixed = rust(new, "tax(0) == 0", "tax(100) == 100 + rate()")
    commit(tmp_path / "shop", {path: fixed}, "Prices leave out the tax of a fifth")
    git(tmp_path, "clone", "--quiet", "--bare", "shop", "shop.git")
    [kept] = proctor.mine("shop.git", "ours.yaml", quiet=True).kept
    [task] = proctor.load_suite("ours.yaml").tasks
    assert task.prompt.endswith(f"names:\n- {path}: `pub fn rate() -> i32`")

    wrong = new.replace("c / 5", "c / 4")
    answers = {rust(new, "false"): True, new: True, rust(wrong, "true", "true"): False}
    rows = [{"task_id": kept.name, "reply": f"{path}\n```rust\n{text}\n```"} for text in answers]
    with proctor.Grader() as grader:
        assert [each.passed for each in grader.grade("ours.yaml", rows)] == [*answers.values()]
    assert proctor.validate("ours.yaml", mutants=2, quiet=True).strength == 1


def test_mutants_of_a_fix_show_a_weak_test(shop):
    weak = "from shop import *\ndef test_cap(): assert total([900]) == 500\n"
    capped = TAXED.replace("    return", "    if sum(cents) > 500:\n        return 500\n    return")
    commit(shop, {"shop.py": capped, "tests/test_cap.py": weak})
    proctor.mine("shop", "ours.yaml", limit=1, quiet=True)
    tried = proctor.validate("ours.yaml", mutants=20, quiet=True).mutants
    assert not any("6 // 5" in each.diff for each in tried)
    assert any(">= 500" in each.diff and each.fate == "survived" for each in tried)
    assert any("return 501" in each.diff and each.fate == "caught" for each in tried)


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_is_read_back_as_it_was_written(text):
    row = {"name": "a", "prompt": text, "tags": [text], "must_pass": [text]}
    [document] = yaml_rows("ours.yaml", suite_file._with_row("tests:\n", row))
    assert dict(document.value["tests"][0]) == row


def test_a_missing_tool_ends_it_with_the_tools_name(tmp_path, monkeypatch):
    commit(tmp_path / "shop", {"package.json": '{"scripts": {"test": "mocha"}}', "a.js": "0"})
    for number in range(1, 8):
        # With one subject and the same files, only their dates tell them from cherry-picks.
        files = dict.fromkeys(("a.js", "test/a.js"), str(number))
        commit(tmp_path / "shop", files, date=f"2025-07-0{number}T12:00:00Z")
    (programs := tmp_path / "bin").mkdir()
    for name in filter(None, map(shutil.which, ("git", "bwrap"))):
        (programs / Path(name).name).symlink_to(name)
    monkeypatch.setenv("PATH", str(programs))
    with pytest.raises(proctor.ProctorError, match=r"cannot go on: .*(node|npm)"):
        proctor.mine(tmp_path / "shop", tmp_path / "ours.yaml", quiet=True)


def test_a_cherry_pick_is_tried_once(tmp_path):
    commit(tmp_path, {"a.py": "0"})
    for text in "12":
        commit(tmp_path, {"a.py": text, "test_a.py": text})
    reasons = [reason for _, reason in changes(tmp_path, None, None)]
    assert reasons[:2] == [None, "it repeats a later commit"]
