"""What `mine` writes under `must_pass` finds the tests that it means, once a suite is read."""

import json

from hypothesis import given
from hypothesis import strategies as st
from programs import need
from repositories import commit

import proctor
from proctor._mining.naming import Naming
from proctor._verifiers.project.names import Index

PIECES = st.sampled_from(["res", ".links", " ", "/", "[Q]", "(a)", " > ", "::", "#", "1", "\n"])
FILES = st.sampled_from(["test/a.js > ", "test/b/c.test.ts > ", "tests/test_a.py::", "a.b.C."])
NAMES = st.builds(lambda file, pieces: file + "".join(pieces), FILES, st.lists(PIECES, min_size=1))
ROLES = st.sampled_from(["mended", "new", "kept", "barred", "skipped"])


def written(roles):
    def having(*some):
        return [name for name, role in roles.items() if role in some]

    known = {*roles} - {*having("new")}
    naming = Naming(roles, having("mended", "new", "kept"), {*having("barred")}, known)
    return naming.must_pass(having("mended", "new"), "")


@given(st.lists(st.tuples(NAMES, ROLES), max_size=40, unique_by=lambda each: each[0].strip()))
def test_the_names_take_in_every_required_test_and_no_barred_one(tests):
    roles = dict(tests)
    found = [Index(roles).find(name) for name in written(roles)]
    assert all(found)
    taken = {name for names in found for name in names if roles[name] != "skipped"}
    assert taken == {name for name in roles if roles[name] in ("mended", "new", "kept")}


def test_a_file_is_named_where_all_of_its_titles_start_alike():
    one, two = (f"test/res.links.js > res .links(obj) sets {n}" for n in ("one", "two"))
    assert written({one: "kept", two: "mended"}) == [two, "test/res.links.js"]


def test_brackets_that_end_a_title_are_not_taken_for_a_case():
    names = [f"a.test.js > parse {number}, [Q]" for number in range(21)]
    assert written(dict.fromkeys(names, "new")) == [*names[:20], "a.test.js"]


def test_a_case_that_may_be_renamed_is_not_written():
    roles = {"t.py::test_a": "mended", "t.py::test_at[17.5]": "new", "t.py::test_b": "barred"}
    assert written(roles) == ["t.py::test_a", "t.py::test_at"]


def test_a_mocha_task_with_titles_as_people_write_them_is_valid(tmp_path):
    need("npm")
    manifest = {"scripts": {"test": "mocha"}, "devDependencies": {"mocha": "10.8.2"}}
    start = {"package.json": json.dumps(manifest), "shop.js": "exports.tax = 0;\n"}
    commit(tmp_path / "shop", start)
    test = """describe('shop', () => describe('.tax', () => {
      it('is there', () => {});
      it('is set ', () => require('assert').equal(require('../shop').tax, 1));
    }));"""
    commit(tmp_path / "shop", {"shop.js": "exports.tax = 1;\n", "test/shop.js": test})
    proctor.mine(tmp_path / "shop", out := tmp_path / "ours.yaml", quiet=True)
    [task] = proctor.load_suite(out).tasks
    assert task.project.must_pass == ("test/shop.js > shop .tax is set", "test/shop.js")
    validation = proctor.validate(out, quiet=True)
    assert validation.ok, validation.problems
