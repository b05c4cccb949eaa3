"""CMake and CTest. Its tests are named as `add_test` names them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from proctor._core.errors import HarnessError
from proctor._core.files import Files
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._core.text import decode, encode
from proctor._roots.toolchains.toolchain import Toolchain, locate
from proctor._trees.checkouts import in_project
from proctor._trees.trees import paths_of
from proctor._verifiers.project.runners import c_mains, catch
from proctor._verifiers.project.runners.junit_xml import cases_in, result_of
from proctor._verifiers.project.runners.results import numbered
from proctor._verifiers.project.runners.runner import SET_UP_LIMITS, Invocation, Outcome, Runner

_SCRIPT = """\
export CMAKE_CXX_COMPILER_LAUNCHER="$HOME/{launcher}"
cmake -S . -B ../build {options} > /dev/null || exit
echo configured >&3
cmake --build ../build || exit
echo built >&3
cd ../build && {proof}={word} exec ctest --output-on-failure --test-output-size-passed 16000000 \
  --output-junit "$HOME/{word}.xml" "$@" 3>&-
"""
_NO_PACKAGE = re.compile(r"^  Could (?:NOT find \S+|not find a package .*)", re.MULTILINE)


class Cmake(Runner):
    name = "cmake"
    install = "To install it (3.21 or newer): sudo apt install cmake make g++"
    version = 'echo "$(cmake --version | head -n 1), $(c++ --version | head -n 1)"'
    configuration = ("**/CMakeLists.txt", "*.cmake", "*.cmake.in", "CMake*Presets.json")
    trial: ClassVar = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(trial CXX)\n"
        "enable_testing()\nadd_executable(trial test.cpp)\nadd_test(NAME trial COMMAND trial)\n",
        "test.cpp": "int main() {}\n",
    }
    allowance = 30
    _compiler = ""

    def _locate(self, sandbox: Sandbox) -> Toolchain:
        return Toolchain("", {name: locate(name) for name in ("cmake", "ctest", "make", "c++")})

    def prepare(self, sandbox: Sandbox) -> str:
        self._compiler = super().prepare(sandbox)
        return self._compiler

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        def build(script: str, sources: Files) -> Execution:
            step = replace(self._version(sandbox), script=script, fetch=("*.o",))
            return self._execute(step, sources, sandbox, SET_UP_LIMITS)

        marked, word, arguments = (
            c_mains.marked(files, paths_of(project.hidden)),
            secret(),
            project.runner_args,
        )
        cut = arguments.index("--") if "--" in arguments else len(arguments)
        script = _SCRIPT.format(
            launcher=catch.LAUNCHER,
            options=shlex.join(arguments[:cut]),
            proof=c_mains.PROOF,
            word=word,
        )
        extra = {**in_project(marked), **catch.prebuilt(files, self._compiler, build)}
        return Invocation(
            script,
            lambda done: _outcome(done, word),
            arguments[cut + 1 :],
            extra,
            fetch=(f"{word}.xml",),
        )


def _outcome(execution: Execution, word: str) -> Outcome:
    if not execution.report and (lacking := _NO_PACKAGE.search(decode(execution.stderr))):
        raise HarnessError(f"A library is not on this machine. CMake says: {lacking[0].strip()}")
    printed = c_mains.without_marks(decode(execution.stdout), word)
    printed = re.sub(
        r"(?m)^(?: +Start +\d+: .*|\[ *\d+%\] .*|.* Passed +[\d.]+ sec)\n", "", printed
    )
    tests = tuple(numbered(_results(execution.files.get(f"{word}.xml", b""), word)))
    return Outcome(replace(execution, stdout=encode(printed)), tests, b"built" in execution.report)


def _results(report: bytes, word: str) -> Iterator[Reported]:
    for case in cases_in(report):
        test, output = result_of(case, case.name or ""), case.system_out or ""
        if test.outcome == "failed":
            yield replace(test, message=c_mains.without_marks(output, word).strip() or test.message)
        elif test.outcome == "passed" and f"{word} disarmed" in output:
            yield Reported(test.name, "failed", "The answer turned `assert` off")
        elif test.outcome == "passed" and c_mains.left_early(output, word):
            yield Reported(test.name, "missing", "The program exited before its tests ended")
        else:
            yield test
