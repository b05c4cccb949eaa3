"""An answer may keep a package that the fix dropped or updated."""

import json
import subprocess
import zipfile

import pytest
from programs import need
from repositories import commit

import proctor
from proctor._core.project import Environment
from proctor._roots.projects.dropped import with_dropped
from proctor._roots.projects.manifests import source_of
from proctor._trees.trees import tree_of


@pytest.fixture
def verdicts(tmp_path, monkeypatch):
    """Of the reference, of an answer that changes only this file, and of an idle one."""
    monkeypatch.chdir(tmp_path)

    def grade(runner, before, after, path, mended):
        commit(tmp_path / "shop", before)
        task = {"name": "t", "prompt": "Mend it.", "repo": "shop", "runner": runner}
        task |= {"fix": commit(tmp_path / "shop", after), "environment": "project"}
        (tmp_path / "suite.json").write_text(json.dumps({"tests": [task]}))
        [task] = proctor.load_suite("suite.json").tasks
        replies = (f"{path}\n```\n{text}```" for text in (mended, before[path] + "\n\n"))
        samples = [{"patch": task.reference}, *({"reply": each} for each in replies)]
        with proctor.Grader(workers=1, quiet=True, prepare=True) as grader:
            grades = grader.grade("suite.json", [{"task_id": "t", **each} for each in samples])
        assert all(each.verdict.scored for each in grades), grades
        return [each.passed for each in grades]

    return grade


SETUP = "from setuptools import setup\nsetup(name='shop', install_requires=[%r])\n"


@pytest.mark.parametrize(
    ("path", "text", "kept"),
    [
        ("setup.py", "R = [%r]\nsetuptools.setup(install_requires=R)\n", ("six",)),
        ("setup.cfg", "[options]\ninstall_requires =\n    %s\n", ("six",)),
        ("setup.py", "setup(install_requires=read(%r))\n", ()),
    ],
)
def test_the_lists_of_setuptools(path, text, kept):
    before, after = (tree_of({path: (text % name).encode()}) for name in ("six", "idna"))
    needs = Environment(project=source_of(after, "pytest", None, None))
    assert with_dropped(needs, before).pip == kept


def test_python_with_only_setup_py(verdicts):
    """In the commit's month, `setup.py develop` starts a pip of its own."""
    source = "import six\ndef total(): return 1\n"
    after = {
        "setup.py": SETUP % "idna",
        "shop.py": "def total(): return 2\n",
        "tests/test_total.py": "from shop import total\ndef test_total(): assert total() == 2\n",
    }
    before = {"setup.py": SETUP % "six", "shop.py": source}
    found = verdicts("pytest", before, after, "shop.py", source.replace("1", "2"))
    assert found == [True, True, False]


def test_go(verdicts, tmp_path, monkeypatch):
    need("go")
    (versions := tmp_path / "proxy/example.test/rate/@v").mkdir(parents=True)
    monkeypatch.setenv("GOPROXY", (tmp_path / "proxy").as_uri())
    monkeypatch.setenv("GOSUMDB", "off")
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("GOFLAGS", "-modcacherw")
    manifests = []
    for version in ("v1.0.0", "v1.1.0"):
        (versions / f"{version}.mod").write_text("module example.test/rate\n")
        (versions / f"{version}.info").write_text(json.dumps({"Version": version}))
        with zipfile.ZipFile(versions / f"{version}.zip", "w") as archive:
            archive.writestr(f"example.test/rate@{version}/go.mod", "module example.test/rate\n")
            archive.writestr(f"example.test/rate@{version}/a.go", "package rate\nconst One = 1\n")
        (folder := tmp_path / version).mkdir()
        (folder / "go.mod").write_text(f"module shop\ngo 1.19\nrequire example.test/rate {version}")
        subprocess.run(["go", "mod", "download", "example.test/rate"], cwd=folder, check=True)
        manifests.append({path.name: path.read_text() for path in folder.iterdir()})
    source = 'package shop\nimport "example.test/rate"\nfunc Total() int { return rate.One }\n'
    mended = source.replace("One", "One + 1")
    test = (
        'package shop\nimport "testing"\nfunc TestIt(t *testing.T) { if Total() != 2 { t.Fail() } }'
    )
    after = manifests[1] | {"a.go": mended, "a_test.go": test}
    found = verdicts("go", manifests[0] | {"a.go": source}, after, "a.go", mended)
    assert found == [True, True, False]


def test_rust(verdicts, tmp_path, monkeypatch):
    need("cargo")
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    for name in ("rate", "tax"):
        (crate := tmp_path / "crates" / name / "src").mkdir(parents=True)
        (crate / "lib.rs").write_text("pub const ONE: i32 = 1;\n")
        (crate.parent / "Cargo.toml").write_text(package.format(name))
        (crate.parent / ".cargo-checksum.json").write_text('{"files": {}, "package": "0"}')
    (home := tmp_path / "cargo").mkdir()
    (home / "config.toml").write_text(
        f'source.crates-io.replace-with = "own"\nsource.own.directory = "{tmp_path}/crates"\n'
    )
    monkeypatch.setenv("CARGO_HOME", str(home))
    manifest = package.format("shop") + '[dependencies]\nrate = "1"\n'
    source = "pub fn total() -> i32 { rate::ONE }\n"
    mended = source.replace("ONE", "ONE + 1")
    after = {
        "Cargo.toml": manifest.replace("rate", "tax"),
        "src/lib.rs": mended.replace("rate", "tax"),
        "tests/total.rs": "#[test] fn total() { assert_eq!(shop::total(), 2) }\n",
    }
    before = {"Cargo.toml": manifest, "src/lib.rs": source}
    assert verdicts("cargo", before, after, "src/lib.rs", mended) == [True, True, False]


def test_a_setup_py_that_computes_its_list_hides_no_other_list():
    setup = {"setup.py": b"setup(install_requires=read('requirements.txt'))\n"}
    before, after = (tree_of(setup | {"requirements.txt": name}) for name in (b"six", b"idna"))
    needs = Environment(project=source_of(after, "pytest", None, None))
    assert with_dropped(needs, before).pip == ("six",)
