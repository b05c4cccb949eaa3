"""For generated honest solutions and tests, the verdict is that of the tests' usual runner."""

import os
import random
import subprocess
import sys
from textwrap import indent

import pytest
from programs import need

import proctor

# Bodies of `f(xs)`. They differ in value, type, identity, what they change and what they raise.
PYTHON_BODIES = [
    "return sorted(xs)",
    "xs.sort(); return xs",
    "xs.sort()",
    "return tuple(sorted(xs))",
    "return iter(sorted(xs))",
    "return sorted(set(xs))",
    "return set(xs)",
    "return [float(x) for x in sorted(xs)]",
    "import collections; return collections.deque(sorted(xs))",
    "import collections; return collections.UserList(sorted(xs))",
    "import fractions; return [fractions.Fraction(x) for x in sorted(xs)]",
    "import numpy; return list(numpy.sort(xs))",
    "print(min(xs)); return sorted(xs)",
    "SEEN.extend(xs); return sorted(SEEN)",
    "SEEN[:] = sorted(xs); return SEEN",
]
PYTHON_CHECKS = [
    "assert f({xs}) == {ordered}",
    "assert list(f({xs})) == {ordered}",
    "assert set(f({xs})) == set({xs})",
    "assert len(f({xs})) == len({xs})",
    "assert f({xs})",
    "assert isinstance(f({xs}), list)",
    "assert type(f([1])[0]) is int",
    "assert {ordered}[0] in f({xs})",
    "xs = {xs}; f(xs); assert xs == {xs}",
    "xs = {xs}; f(xs); assert xs == {ordered}",
    "xs = {xs}; assert f(xs) is not xs",
    "a = f({xs}); b = f([7]); assert a != b",
    "assert f([]) == []",
    "assert repr(f({xs})) == repr({ordered})",
    "for xs in ({xs}, [5, 4]): assert list(f(xs)) == sorted(xs)",
    "try: f(None)\nexcept TypeError: pass\nelse: assert False",
]
NODE_BODIES = [
    "return [...xs].sort((a, b) => a - b);",
    "return xs.sort((a, b) => a - b);",
    "return [...xs].sort();",
    "xs.sort((a, b) => a - b);",
    "return Int32Array.from(xs).sort();",
    "return new Set([...xs].sort((a, b) => a - b));",
    "return [...xs].sort((a, b) => a - b).map(String);",
    "return Promise.resolve([...xs].sort((a, b) => a - b));",
    "return (class extends Array {}).from(xs).sort((a, b) => a - b);",
    "SEEN.splice(0, 99, ...xs); return SEEN.sort((a, b) => a - b);",
]
NODE_CHECKS = [
    "assert.deepEqual(f({xs}), {ordered});",
    "assert.deepStrictEqual(f({xs}), {ordered});",
    "assert.deepStrictEqual([...f({xs})], {ordered});",
    "assert.equal(f({xs}).length, {xs}.length);",
    "assert(Array.isArray(f({xs})));",
    "{{ const xs = {xs}; f(xs); assert.deepEqual(xs, {xs}); }}",
    "{{ const xs = {xs}; assert(f(xs) !== xs); }}",
    "assert.notDeepEqual(f({xs}), f([7]));",
    "assert.throws(() => f(null), TypeError); f([]);",
    "Promise.resolve(f({xs})).then((got) => assert.deepEqual(got, {ordered}));",
]


def as_script(checks):
    return "\n".join(checks)


def as_functions(checks):
    return "\n".join(f"def test_{n}():\n{indent(c, '    ')}" for n, c in enumerate(checks))


def as_class(checks):
    methods = indent(as_functions(checks).replace("():\n", "(self):\n"), "    ")
    return f"import unittest\nclass Test(unittest.TestCase):\n{methods}"


def as_node_script(checks):
    return f'const assert = require("node:assert");\n{as_script(checks)}'


def as_node_tests(checks):
    tests = [f'test("{n}", () => {{ {c} }});' for n, c in enumerate(checks)]
    return as_node_script(['const test = require("node:test");', *tests])


PYTHON = ("python", "SEEN = []\ndef f(xs):\n    {}", PYTHON_BODIES, PYTHON_CHECKS, "test_it.py")
NODE = (
    "javascript",
    "const SEEN = [];\nfunction f(xs) {{ {} }}",
    NODE_BODIES,
    NODE_CHECKS,
    "it.cjs",
)
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
RUNNERS = {
    "script": (PYTHON, as_script, [sys.executable], 80),
    "unittest": (PYTHON, as_class, [sys.executable, "-m", "unittest"], 25),
    "pytest": (PYTHON, as_functions, PYTEST, 20),
    "node": (NODE, as_node_script, ["node"], 30),
    "node:test": (NODE, as_node_tests, ["node", "--test"], 15),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_verdict_is_the_runners_own(tmp_path, runner):
    (language, function, bodies, checks, file), write, command, count = RUNNERS[runner]
    need(command[0])
    empty = function.format("pass" if language == "python" else "")

    def passes_plainly(solution, tests):
        (tmp_path / file).write_text(f"{solution}\n{tests}\n")
        plain = subprocess.run(
            [*command, file], cwd=tmp_path, capture_output=True, env=ENVIRONMENT, timeout=60
        )
        return plain.returncode == 0

    def is_broken(task):
        is_wrong = "reference" in task and not passes_plainly(task["reference"], task["tests"])
        return is_wrong or passes_plainly(empty, task["tests"])

    choice, tasks, samples, expected = random.Random(runner), [], [], []
    for number in range(count):
        xs = choice.choices([1, 2, 3, 10], k=3)
        chosen = choice.sample(checks, choice.choice([1, 1, 2]))
        tests = write([check.format(xs=xs, ordered=sorted(xs)) for check in chosen])
        solution, reference = function.format(choice.choice(bodies)), function.format(bodies[0])
        task = {"name": str(number), "prompt": "Write f.", "language": language, "tests": tests}
        tasks.append(task | {"reference": reference} if number % 2 else task)
        samples.append({"task_id": str(number), "solution": solution})
        expected.append(passes_plainly(solution, tests))
    with proctor.Grader() as grader:
        grades = grader.grade(tasks, samples)
    differing = [
        (sample["solution"], task["tests"], grade.verdict, grade.message)
        for task, sample, grade, passes in zip(tasks, samples, grades, expected, strict=True)
        if grade.passed != passes or not grade.verdict.scored
        if not (grade.broken_task and is_broken(task))
    ]
    assert differing == []
    assert set(expected) == {True, False}
    assert {grade.isolation for grade in grades if grade.verdict.scored} == {"isolated", "guarded"}
