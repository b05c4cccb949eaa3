"""JUnit, compiled by javac. A test is named `package.Class.method`, and a case `method[2]`."""

import os
import shlex
from dataclasses import replace
from typing import ClassVar

from proctor._core.files import Files
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._harness import HARNESS
from proctor._roots.toolchains.jdk import JAVAC, JVM, java_toolchain
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._verifiers.project.runners.events import read_events
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner

_LAUNCHER = HARNESS / "runners" / "ProctorLauncher.java"
_DEBIAN_JARS = (
    *("junit-jupiter-api", "junit-jupiter-engine", "junit-jupiter-params", "junit-vintage-engine"),
    *("junit-platform-commons", "junit-platform-engine", "junit-platform-launcher", "junit4"),
    *(
        "opentest4j",
        "apiguardian-api",
        "univocity-parsers",
        "hamcrest",
        "assertj-core",
        "byte-buddy",
    ),
)
# The libraries come first on the path, so that no class of the project's stands in for one.
_SCRIPT = """\
mkdir ../classes
java {compile} -encoding UTF-8 -parameters -g -nowarn -cp {path} -d ../classes @../sources || exit
: > ../report
exec java {run} -ea -Djava.io.tmpdir="$TMPDIR" -Duser.home="$HOME" \
  -cp {path}:../classes:src/test/resources:src/main/resources \
  ProctorLauncher ../report ../classes "$@"
"""


class Junit(Runner):
    name = "junit"
    install = "To install it: sudo apt install default-jdk-headless junit5 libassertj-core-java"
    version = "java --version"
    configuration = (
        *("**/junit-platform.properties", "**/META-INF/services", "*.jar", "*.class"),
        *("**/org/junit", "**/org/assertj", "**/org/opentest4j", "**/org/hamcrest"),
    )
    trial: ClassVar = {"Trial.java": "class Trial { @org.junit.jupiter.api.Test void runs() {} }"}
    allowance = 15

    def _locate(self, sandbox: Sandbox) -> Toolchain:
        return java_toolchain()

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        tools = self.toolchain or Toolchain("", {})
        jars = [path for path in files if path.endswith(".jar") and "gradle/wrapper" not in path]
        # Two versions of JUnit do not work together.
        if "junit-platform" not in tools.env.get("CLASSPATH", "") + "".join(jars):
            jars += (f"/usr/share/java/{name}.jar" for name in _DEBIAN_JARS)
        script = _SCRIPT.format(
            compile=shlex.join((*JVM, *tools.flags, *JAVAC)),
            run=shlex.join((*JVM, f"-Xmx{limits.memory_mb * 3 // 4}m")),
            path=f'{shlex.quote(os.pathsep.join(jars))}:"$CLASSPATH"',
        )
        sources = [p for p in files if p.endswith(".java") and not _is_left_out(p)]
        quoted = (path.replace('"', r"\"") for path in (*sources, f"../{_LAUNCHER.name}"))
        extra = {
            "sources": "\n".join(f'"./{path}"' for path in quoted).encode(),
            _LAUNCHER.name: _LAUNCHER.read_bytes(),
        }
        token = secret()

        def read(execution: Execution) -> Outcome:
            outcome = read_events(execution, execution.files.get("report", b""), token)
            return replace(outcome, built="report" in execution.files)

        return Invocation(script, read, project.runner_args, extra, (), token.encode(), ("report",))


def _is_left_out(path: str) -> bool:
    resources = ("src/main/resources/", "src/test/resources/")
    return path.startswith((".", *resources)) or path.endswith("module-info.java")
