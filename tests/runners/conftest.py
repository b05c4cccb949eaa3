import functools
import os
import shutil
from contextlib import ExitStack, closing

import pytest

from proctor._core.errors import SetupError
from proctor._core.job import Limits
from proctor._core.project import Project
from proctor._core.root import Root
from proctor._roots.installer import InstallOptions
from proctor._roots.npm import Npm
from proctor._sandbox import open_sandbox
from proctor._verifiers.project.runners import runner_for

NPM = {"jest": ["jest@29.7.0"], "vitest": ["vitest@3.2.4"], "mocha": ["mocha@10.8.2"]}
PROGRAMS = {
    **dict.fromkeys(NPM, "npm"),
    **dict.fromkeys(("pytest", "unittest", None), "sh"),
    "junit": "javac",
}


@pytest.fixture(scope="session")
def run():
    """Runs a project's tests, with one prepared runner of each kind for each back end."""
    with ExitStack() as stack:

        @functools.cache
        def opened(backend, root=None):
            try:
                return stack.enter_context(closing(open_sandbox(backend, root=root)))
            except SetupError as error:
                pytest.skip(str(error))

        @functools.cache
        def prepared(name, backend):
            if not shutil.which(program := PROGRAMS.get(name, name)):
                pytest.skip(f"needs {program}")
            if name == "junit" and not os.path.exists("/usr/share/java/junit-jupiter-api.jar"):
                pytest.skip("needs junit5")
            sandbox, runner = opened(backend), runner_for(Project(name))
            if name in NPM:
                (packages := Npm(NPM[name])).build(InstallOptions(quiet=True))
                sandbox = opened(backend, packages.added_to(Root()))
            assert runner.prepare(sandbox)
            return runner, sandbox

        def run(project, files, backend="auto", seconds=20):
            runner, sandbox = prepared(project.runner, backend)
            files = {
                p: text.encode() if isinstance(text, str) else text for p, text in files.items()
            }
            return runner.run(project, files, sandbox, Limits(seconds))

        yield run
