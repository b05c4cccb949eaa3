"""Grades Python for the conformance suite, as whichever user started it.

It reads one request a line and answers each with a line. It skips the import scan, so that the
back end `none` really is no confinement.
"""

import json
import sys
from dataclasses import asdict

from proctor._core.job import Image, Limits
from proctor._sandbox import open_sandbox
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.tests.python.verifier import grade_tests

options = json.loads(sys.argv[1])
if "image" in options:
    options["image"] = Image(**options["image"])
sandbox = open_sandbox(**options)
print(json.dumps(asdict(sandbox.confinement)), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    check, limits = TestsCheck(request["tests"], None, False, "", "", None), request["limits"]
    grade = grade_tests(
        check, request["solution"], sandbox, Limits(**limits), isolated=request["isolated"]
    )
    print(json.dumps(asdict(grade)), flush=True)
sandbox.close()
