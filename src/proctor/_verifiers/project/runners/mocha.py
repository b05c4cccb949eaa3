"""mocha. A test is named by its file, and then by its `describe`s and its title."""

from proctor._core.files import Files
from proctor._core.job import Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._harness import HARNESS
from proctor._verifiers.project.runners import npm_scripts
from proctor._verifiers.project.runners.events import read_events
from proctor._verifiers.project.runners.runner import Invocation, Runner

_UNWANTED = ("--reporter=", "-R=", "--watch", "-w", "--bail", "-b", "--parallel", "-p")


class Mocha(Runner):
    name = "mocha"
    install = "Give the task `environment: project`, or add mocha under `npm`."
    version = "printf 'mocha ' && mocha --version"
    configuration = (*npm_scripts.CONFIGURATION, ".mocharc*", "**/mocha.opts", ".babelrc*")
    allowance = 10

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        token = secret()
        reporter, report = f".proctor/{token}.cjs", f".proctor/{token}.report"
        return Invocation(
            f'NO_COLOR=1 CI=true exec mocha --exit --reporter "$HOME/{reporter}" "$@"',
            lambda done: read_events(done, done.files.get(report, b""), token),
            tuple(npm_scripts.arguments_of("mocha", project, files, _UNWANTED)),
            {reporter: (HARNESS / "runners" / "mocha_reporter.cjs").read_bytes()},
            fetch=(report,),
        )
