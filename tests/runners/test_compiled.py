"""What is particular to go, cargo, JUnit and CMake."""

from dataclasses import replace

import pytest
from runner_projects import CARGO, CMAKE, GO

from proctor._core.errors import HarnessError
from proctor._core.project import Project
from proctor._verifiers.project.runners.c_mains import marked


def outcomes(outcome):
    return {test.name: test.outcome for test in outcome.tests}


def test_go_keeps_the_passes_before_a_panic_and_those_of_other_packages(run):
    files = GO.with_body('if n == 2 { panic("no") }; return 2') | {
        "top_test.go": 'package shop\nimport "testing"\n'
        'func TestTop(t *testing.T) { t.Run("a b", func(t *testing.T) { t.Parallel() }) }'
    }
    assert outcomes(run(GO.project, files)) == {
        "example.test/shop::TestTop": "passed",
        "example.test/shop::TestTop/a_b": "passed",
        **dict(zip(GO.names, ("passed", "failed", "missing"), strict=True)),
    }


def test_go_takes_a_filter_and_a_package(run):
    outcome = run(Project("go", ("-run", "_one$", "./sums")), GO.with_body(GO.mixed))
    assert outcomes(outcome) == {GO.names[0]: "passed"}


def test_a_go_module_that_the_machine_lacks_is_not_the_answers_fault(run):
    files = GO.with_body(GO.right)
    files["go.mod"] += b"require example.test/absent v1.0.0\n"
    files["go.sum"] = "".join(
        f"example.test/absent v1.0.0{part} h1:{'A' * 43}=\n" for part in ("", "/go.mod")
    )
    files["sums/more.go"] = 'package sums\nimport _ "example.test/absent"'
    with pytest.raises(HarnessError, match="environment: project"):
        run(GO.project, files)


def test_cargo_names_unit_and_documentation_tests_apart_from_their_namesakes(run):
    files = CARGO.with_body(
        f"/// ```\n/// assert_eq!(shop::twice(1), 2);\n/// ```\n{CARGO.mixed}\n"
        "#[test] fn two() {}\n"
        'mod inner { #[test] #[should_panic] fn loud() { std::process::Command::new("echo")'
        '.arg("FAILED").status().unwrap(); panic!() } }'
    )
    assert outcomes(run(Project("cargo"), files)) == {
        "shop/src/lib.rs::inner::loud": "passed",
        "shop/src/lib.rs::two": "passed",
        **dict(zip(CARGO.names, ("passed", "failed", "skipped"), strict=True)),
        "src/lib.rs - twice": "passed",
    }


def test_cargo_sees_an_early_exit_under_a_filter(run):
    outcome = run(Project("cargo", ("--test", "it", "two")), CARGO.with_body(CARGO.leaves))
    assert outcomes(outcome) == {"tests/it.rs::two": "missing"}


def test_a_crate_that_the_machine_lacks_is_not_the_answers_fault(run):
    files = CARGO.with_body(CARGO.right)
    files["Cargo.toml"] += b'[dependencies]\nproctor-absent = "1"\n'
    with pytest.raises(HarnessError, match=r"proctor-absent.*environment: project"):
        run(CARGO.project, files)


JAVA = """
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
class Kinds {
    @ParameterizedTest @ValueSource(ints = {1, 2, 1}) void some(int n) { assert n == 1 : "\\"é"; }
    @ParameterizedTest @ValueSource(ints = {1, 1}) void all(int n) { assert n == 1; }
    @Test void resource() { assert Kinds.class.getResource("/data.txt") != null; }
    @Disabled @Nested class Later { @Test void off() {} }
}
class Unready { @BeforeAll static void start() { assert false; } @Test void never() {} }
"""


def test_junit_gives_one_result_for_each_case(run):
    files = {
        "src/test/java/Kinds.java": JAVA,
        "src/test/resources/data.txt": "",
        "src/test/java/Old.java": "public class Old { @org.junit.Test public void four() {} }",
    }
    assert outcomes(run(Project("junit"), files)) == {
        "Kinds.some[2]": "failed",
        **{f"Kinds.{case}": "passed" for case in ("some[1]", "some[3]", "all[1]", "all[2]")},
        "Kinds.resource": "passed",
        "Kinds$Later.off": "skipped",
        "Unready.never": "failed",
        "Old.four": "passed",
    }


def test_cmake_takes_options_for_itself_and_for_ctest(run):
    project = replace(CMAKE.project, runner_args=("-DCMAKE_C_FLAGS=-DBY=2", "--", "-R", "two"))
    assert outcomes(run(project, CMAKE.with_body("return BY * n;"))) == {"two": "passed"}


def test_a_library_that_cmake_cannot_find_is_not_the_answers_fault(run):
    files = CMAKE.with_body(CMAKE.right)
    files["CMakeLists.txt"] += b"find_package(ProctorAbsent REQUIRED)"
    with pytest.raises(HarnessError, match="ProctorAbsent"):
        run(CMAKE.project, files)


@pytest.mark.parametrize(
    ("path", "ending", "is_marked"),
    [
        ("tests/a.c", "exit(1);", True),
        ("CartTest.cpp", "std::exit(EXIT_FAILURE);", True),
        ("tests/a.c", "exit(failures);", False),
        ("contest.c", "", False),
    ],
)
def test_a_main_must_return_unless_its_tests_may_exit_well(path, ending, is_marked):
    files = {path: f"int main(void)\n{{ {ending} }}\n".encode()}
    assert (path in marked(files, ())) == is_marked
    assert (files | marked(files, ()))[path].count(b"\n") == 2
