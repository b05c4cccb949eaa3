"""Grades Python for the conformance suite, as whichever user started it.

It reads one request a line and answers each with a line. It skips the import scan, so that the
back end `none` really is no confinement.
"""

import json
import sys
from dataclasses import asdict

from proctor._core.grade import Candidate
from proctor._core.job import Limits
from proctor._core.root import Image, Root
from proctor._core.task import Task
from proctor._sandbox import open_sandbox
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.tests.python.verifier import PythonTests
from proctor._verifiers.verifier import Context, Probe

options = json.loads(sys.argv[1])
if "image" in options:
    options["root"] = Root(Image(**options.pop("image")))
sandbox = open_sandbox(**options)
print(json.dumps(asdict(sandbox.confinement)), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    check, limits = TestsCheck(request["tests"], None, False, "", "", None), request["limits"]
    context = Context(Task("", ""), sandbox, Limits(**limits))
    probe = Probe(isolation="isolated" if request["isolated"] else "guarded")
    grade = PythonTests().verify(check, Candidate(request["solution"], ""), context, probe)
    print(json.dumps(asdict(grade)), flush=True)
sandbox.close()
