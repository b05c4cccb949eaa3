"""`node --test`. A test is named by its file, and then by its `describe`s and its title."""

from dataclasses import replace
from typing import ClassVar

from proctor._core.files import Files
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._harness import HARNESS
from proctor._roots.toolchains.node import node_toolchain
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._verifiers.project.runners import npm_scripts
from proctor._verifiers.project.runners.events import read_events
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner

_UNWANTED = ("--test", "--watch", "--test-reporter=", "--test-reporter-destination=")
_SCRIPT = """\
NO_COLOR=1 CI=true exec node --test --test-reporter=spec --test-reporter-destination=stdout \
  --test-reporter="$HOME/{reporter}" --test-reporter-destination="$HOME/{report}" "$@"
"""


class NodeTest(Runner):
    name = "node"
    install = "To install it (20 or newer): sudo apt install nodejs"
    version = "printf 'node ' && node --version"
    configuration = (*npm_scripts.CONFIGURATION, "node.config.json")
    trial: ClassVar = {"trial.test.js": "require('node:test')('trial', () => {});"}
    allowance = 10

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        token = secret()
        reporter, report = f".proctor/{token}.cjs", f".proctor/{token}.report"

        def read(execution: Execution) -> Outcome:
            outcome = read_events(execution, execution.files.get(report, b""), token)
            # Node counts a file as one test that passed if it exits before it has named any.
            tests = (
                replace(test, outcome="failed", message="It ran none of its tests", required=False)
                if test.outcome == "passed" and b"node:test" in files.get(test.name, b"")
                else test
                for test in outcome.tests or ()
            )
            is_unloaded = any(not test.required for test in outcome.tests or ())
            built = not (is_unloaded and b"SyntaxError" in execution.stdout)
            return replace(outcome, tests=tuple(tests), built=built)

        return Invocation(
            _SCRIPT.format(reporter=reporter, report=report),
            read,
            tuple(npm_scripts.arguments_of("node", project, files, _UNWANTED)),
            {reporter: (HARNESS / "runners" / "node_reporter.cjs").read_bytes()},
            fetch=(report,),
        )

    def _locate(self, sandbox: Sandbox) -> Toolchain:
        return node_toolchain()
