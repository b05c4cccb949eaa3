"""Declaring a language, finding its programs, and what happens when something is missing."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import pytest
from language_grading import grade_code, new_evaluator, prepared
from programs import need

from proctor._cache.builds import cached
from proctor._core.errors import HarnessError, SetupError
from proctor._core.grade import Candidate
from proctor._core.job import Limits
from proctor._core.task import Case, Task
from proctor._languages.language import Language
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._verifiers.programs.evaluator import evaluator_of


class Perl(Language):
    """With only what the first release had."""

    names = ("perl", "pl")
    extension = ".pl"
    run = ("perl", "{source}")
    self_test = 'print "{text}";'
    install = "sudo apt install perl"


class PlainC(Language):
    names = ("plainc",)
    extension = ".c"
    compile = ("gcc", "{source}", "-o", "program")
    run = ("./program",)
    self_test = '#include <stdio.h>\nint main() { puts("{text}"); }'


def graded(language, sandbox, reply, **fields):
    task = Task("task", "prompt", **fields)
    language = evaluator_of(language) if isinstance(language, Language) else language
    language.prepare(sandbox, [task])
    return language.grade(task, language.extract(task, reply), sandbox, Limits())


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def put_first_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("body", "verdict"), [("3", "passed"), ("4", "wrong_answer"), ("exit 0", "runtime_error")]
)
def test_a_declared_language_runs_tests(sandbox, body, verdict):
    need("perl")
    reply = f"```perl\nsub three {{ {body} }}\n```\nUse:\n```perl\nthree;\n```"
    grade = graded(Perl(), sandbox, reply, tests='three() == 3 or die "assertion";')
    assert (grade.verdict, grade.isolation) == (verdict, "guarded")


def test_a_declared_compiled_language_runs_cases_and_says_that_it_cannot_run_tests(sandbox):
    need("gcc")
    reply = "```\n#include <stdio.h>\nint main() { putchar(getchar()); }\n```"
    assert graded(PlainC(), sandbox, reply, cases=(Case("a", "a"), Case("b", "b"))).passed
    with pytest.raises(SetupError, match="Use `cases` or `expected`"):
        graded(PlainC(), sandbox, reply, tests="anything")


def test_a_declaration_reaches_its_other_command_its_paths_and_its_environment(sandbox, tmp_path):
    need("perl")
    settings = tmp_path / "settings-1"
    settings.write_text("7")
    tmp_path.chmod(0o755)

    class Declared(Perl):
        run = ("perl99", "{source}", "{memory}")
        alternatives: ClassVar = {"perl99": ("perl99", "perl")}
        paths = (f"{tmp_path}/settings-*",)
        env: ClassVar = {"SETTINGS": str(settings)}

    reply = '```\nopen F, $ENV{SETTINGS};\nprint <F>, " @ARGV";\n```'
    assert graded(Declared(), sandbox, reply, expected=f"7 {Limits.memory_mb}").passed


def test_a_missing_grammar_names_its_package(sandbox):
    class Declared(Perl):
        grammar = "tree_sitter_nothing:language"
        nodes: ClassVar = {"function": "sub"}

    with pytest.raises(SetupError, match="pip install tree-sitter-nothing"):
        evaluator_of(Declared()).prepare(sandbox, [])


def test_an_answer_that_fails_for_want_of_a_declared_library_is_unscored(sandbox):
    need("perl")

    class Declared(Perl):
        libraries: ClassVar = {"Absent": ("use Absent;", "cpan Absent")}

    assert not graded(Declared(), sandbox, "```\nuse Absently;\n```", expected="7").passed
    with pytest.raises(HarnessError, match="cpan Absent"):
        graded(Declared(), sandbox, "```\nuse Absent;\nprint 7;\n```", expected="7")


def test_a_missing_toolchain_names_its_install_line(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"go is not on PATH.*apt install golang-go"):
        new_evaluator("go").prepare(sandbox, [])


def test_a_toolchain_that_only_exits_cleanly_fails_its_self_test(sandbox, monkeypatch, tmp_path):
    script(tmp_path / "bin" / "perl", "echo 5")
    put_first_on_path(monkeypatch, tmp_path / "bin")
    with pytest.raises(SetupError, match="self-test"):
        evaluator_of(Perl()).prepare(sandbox, [])


def test_a_compiler_that_breaks_later_is_not_the_models_failure(sandbox, monkeypatch, tmp_path):
    need("gcc")
    compiler = tmp_path / "bin" / "gcc"
    script(compiler, f'exec {shutil.which("gcc")} "$@"')
    put_first_on_path(monkeypatch, compiler.parent)
    language = evaluator_of(PlainC())
    language.prepare(sandbox, [])
    script(compiler, "exit 1")
    with pytest.raises(HarnessError, match="toolchain broke"):
        language.grade(Task("task", ""), Candidate("int main() {}", ""), sandbox, Limits())


def test_a_shim_is_resolved_through_its_manager(sandbox, monkeypatch, tmp_path):
    need("perl")
    home = tmp_path / ".plenv"
    script(home / "shims" / "perl", "exit 1")
    script(home / "versions/5/bin/perl", f'exec {shutil.which("perl")} "$@"')
    script(home / "shims" / "plenv", f"echo {home}/versions/5/bin/$2")
    put_first_on_path(monkeypatch, home / "shims")
    assert graded(Perl(), sandbox, "```\nprint 7;\n```", expected="7").passed


@pytest.mark.parametrize("folder", ["bin", ".local/bin"])
def test_a_program_in_the_home_folder_exposes_only_itself(monkeypatch, tmp_path, folder):
    monkeypatch.setenv("HOME", str(tmp_path))
    program = tmp_path / folder / "tool"
    assert Toolchain("1", {"tool": program}).readable == (str(program),)


def test_a_program_in_a_project_exposes_only_its_libraries(tmp_path):
    for folder in ("bin", "lib", "src"):
        (tmp_path / folder).mkdir()
    readable = Toolchain("1", {"tool": tmp_path / "bin" / "tool"}).readable
    assert readable == (str(tmp_path / "bin"), str(tmp_path / "lib"))


def test_a_missing_library_leaves_its_tasks_unscored(sandbox, monkeypatch):
    prepared("java", sandbox)
    monkeypatch.delenv("CLASSPATH", raising=False)
    monkeypatch.setattr("proctor._roots.toolchains.jdk._JAVATUPLES", "")
    java = new_evaluator("java")
    needy = Task("needy", "", starter="import org.javatuples.*;", tests="assert true;")
    with pytest.raises(SetupError, match="libjavatuples-java"):
        java.prepare(sandbox, [needy])
    java.prepare(sandbox, [needy, Task("plain", "")])
    with pytest.raises(HarnessError, match="libjavatuples-java"):
        java.grade(needy, Candidate("class A {}", ""), sandbox, Limits())


def test_a_cache_is_built_once_and_a_failed_build_leaves_none(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def fail(folder):
        (folder / "half").touch()
        raise SetupError("no")

    with pytest.raises(SetupError):
        cached("tool", 1, fail)
    builds = []
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: cached("tool", 1, builds.append), range(8)))
    assert builds == list(folders)
    assert not Path(builds[0], "half").exists()


def test_a_cpp_function_that_returns_nothing_does_not_pass_by_chance(sandbox):
    # Left alone, the garbage in a register can count as true and as false.
    grade = grade_code(sandbox, "cpp", "int f(int n) {}", tests="assert(f(1) || true);")
    assert grade.verdict == "runtime_error"
