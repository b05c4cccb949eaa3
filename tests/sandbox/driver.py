"""Grades Python for the conformance suite, as whichever user started it.

It reads one request a line and answers each with a line. It skips the import scan, so that the
back end `none` really is no confinement.
"""

import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from proctor._core.grade import Candidate
from proctor._core.job import Job, Limits
from proctor._core.root import Image, Root
from proctor._core.task import Task
from proctor._sandbox import open_sandbox
from proctor._sandbox.workspace import Workspace
from proctor._tasks.checks import TestsCheck
from proctor._trees.checkouts import write_layer
from proctor._verifiers.tests.python.verifier import PythonTests
from proctor._verifiers.verifier import Context, Probe


def grade(solution, tests, isolated, limits):
    check = TestsCheck(tests, None, False, "", "", None)
    context = Context(Task("", ""), sandbox, Limits(**limits))
    probe = Probe(isolation="isolated" if isolated else "guarded")
    return asdict(PythonTests().verify(check, Candidate(solution, ""), context, probe))


def work(commands, files, sealed, limits):
    """Shell commands in one workspace, which starts with these files."""
    limits, env = Limits(**limits), {"PYTHON": sandbox.python}
    with tempfile.TemporaryDirectory() as folder:
        contents = {path: text.encode() for path, text in files.items()}
        layer = write_layer(Path(folder), contents, sandbox.user, 1)
        with Workspace(sandbox, [layer], limits, env=env) as workspace:
            # A whole system takes no layers, and its home is the task's to name.
            if sandbox.root.image and sandbox.root.image.owners:
                workspace.put(contents)
            before = workspace.stamps(["project"])
            jobs = (
                Job(("/bin/sh", "-c", c), limits=limits, sealed=tuple(sealed)) for c in commands
            )
            done = [vars(workspace.exec(job)) for job in jobs]
            changes = workspace.changes("project", before)
        left = {path: (layer / path).read_text() for path in files}
    return {"done": done, "changes": changes, "layer": left}


options = json.loads(sys.argv[1])
if "image" in options:
    options["root"] = Root(Image(**options.pop("image")))
sandbox = open_sandbox(**options)
print(json.dumps(asdict(sandbox.confinement)), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    answer = work(**request) if "commands" in request else grade(**request)
    print(json.dumps(answer, default=lambda data: data.decode(errors="replace")), flush=True)
sandbox.close()
