"""Reading `environment`, and telling a package's name from anything else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor import ProctorError, load_suite
from proctor._core.project import Environment
from proctor._core.requirements import npm_package, pip_package


def needs_of(tmp_path, text):
    (tmp_path / "tests.yaml").write_text(text)
    return [task.environment for task in load_suite("tests.yaml").tasks]


def test_a_task_inherits_replaces_or_drops_the_suites_environment(tmp_path):
    text = """
config: {environment: {pip: [b, a==1.10]}}
tests:
  - {name: inherits, prompt: p}
  - {name: replaces, prompt: p, environment: {NPM: "@scope/c@^2"}}
  - {name: drops, prompt: p, environment: {}}
  - name: as a requirements file
    prompt: p
    environment:
      pip: |
        # The same two.
        a==1.10  # pinned

        b
"""
    both = Environment(pip=("a==1.10", "b"))
    assert needs_of(tmp_path, text) == [both, Environment(npm=("@scope/c@^2",)), None, both]


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ("[numpy]", "python, pip, npm or image"),
        ("{conda: [numpy]}", "'conda' is not a kind of environment"),
        ("{pips: [numpy]}", "Did you mean 'pip'"),
        ("{pip: {numpy: 2}}", "should be a list of packages"),
        ("{pip: [numpy], image: debian}", "cannot go with pip or npm"),
        ("{pip: [--index-url=http://127.0.0.1/]}", "is not a package"),
        ("{pip: [-e .]}", "is not a package"),
        ("{pip: [./local]}", "is not a package"),
        ("{pip: [local-1.0.tar.gz]}", "is not a package"),
        ("{pip: [numpy --no-binary=numpy]}", "is not a package"),
        ('{pip: ["numpy\\n-r more.txt"]}', "is not a package"),
        ("{pip: [numpy>=1,<2]}", "put it in quotes"),
        ("{npm: [--ignore-scripts=false]}", "is not a package"),
        ("{npm: [../local]}", "is not a package"),
        ("{npm: [user/repository]}", "is not a package"),
        ("{npm: [lodash@3, lodash@4]}", "names lodash twice"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, environment, message):
    with pytest.raises(ProctorError, match=f"tests.yaml, line 3: .*{message}"):
        needs_of(tmp_path, f"tests:\n  - prompt: p\n    environment: {environment}\n")


@pytest.mark.parametrize(
    "versions", ["file:x", "./x", "..", "~/x", "user/x", "github:u/x", "x.tgz", "http://h/x", "/x"]
)
def test_npm_reads_some_versions_as_places(versions):
    assert not npm_package(f"name@{versions}").from_registry


@pytest.mark.parametrize("versions", ["4.17.21", "^1 || ~2.1", ">=1 <2", "next", "1.0.0-rc.1", "*"])
def test_other_versions_are_the_registrys(versions):
    assert npm_package(f"@scope/name@{versions}") == ("@scope/name", versions, True)


PIECES = ["a", "1", *"-./:@ \n;=[]", "==", "file:", "git+", ".whl", ".tgz", "--"]


@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
@pytest.mark.parametrize("parse", [pip_package, npm_package])
def test_what_counts_as_from_the_registry_is_no_option_path_or_url(parse, text):
    try:
        package = parse(f"a{text}")
    except ValueError:
        return
    if package.from_registry:
        assert not {*"/:\n@"} & set(package.wanted)
        assert not package.wanted.startswith(("-", "."))
        assert not package.wanted.endswith((".whl", ".tgz"))
