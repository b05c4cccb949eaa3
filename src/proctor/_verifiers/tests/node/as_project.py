"""A solution and its `tests`, as a project for jest or vitest."""

import json
import posixpath
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from proctor._core.project import RunnerName
from proctor._core.text import encode
from proctor._languages.node_source import resource
from proctor._verifiers.tests.node.plan import Plan

CONFIGURATION = "proctor.config.mjs"
_EXPORTS = "./answer.exports.js"
_RELATIVE = re.compile(r"""\b((?:from|import|require|\w+Actual)[\s(]*)(["'])(\.[^"'\n]*)\2""")
_MOCKED = re.compile(r"""\.(?:mock|doMock)\(\s*["'](\.[^"'\n]*)""")
_HAS_TESTS = re.compile(r"(?<![.\w])[xf]?(?:test|it|describe)\s*[(.]")
# Those that fail for two unrelated values, and that leave no trace.
_MATCHERS = re.compile(r"\.(to(?!BeDefined|BeTruthy|\w*Snapshot)[A-Z]\w+)\(")
_MODULE_WORDS = {"require", "module", "exports", "arguments", "this", "jest", "default"}
# Only code in a module's own scope can see what it declared.
_OPENING = "\n;globalThis.__solution = (__code) => eval(__code);\n"


class Sources(NamedTuple):
    code: str
    tests: str
    extension: str


def project_files(
    name: RunnerName,
    sources: Sources,
    plan: Plan,
    entry_point: str | None,
    given: Mapping[str, bytes],
) -> dict[str, bytes]:
    """`given` are the task's own files."""
    answer, tests = f"answer{sources.extension}", f"answer.test{sources.extension}"
    words = sorted(_words(sources.code) & _words(f"{sources.tests} {entry_point}") - _MODULE_WORDS)
    told = {
        "words": words,
        "wanted": sorted(set(plan.wanted) - set(plan.protected)),
        "entryPoint": entry_point,
        "matchers": sorted(set(_MATCHERS.findall(sources.tests)) - _own_matchers(sources.tests)),
    }
    texts = {
        answer: sources.code + _OPENING,
        tests: _aimed(sources.tests, given, can_require=name == "jest"),
        "bridge.cjs": resource("bridge.cjs").replace("PLAN", json.dumps(told)),
        "package.json": "{}",
        **(_for_jest(answer, tests) if name == "jest" else _for_vitest(answer, tests, words)),
    }
    return {**given, **{posixpath.normpath(path): encode(text) for path, text in texts.items()}}


def _for_jest(answer: str, tests: str) -> dict[str, str]:
    settings = {"testMatch": [f"<rootDir>/{tests}"], "setupFilesAfterEnv": ["./bridge.cjs"]}
    return {
        CONFIGURATION: f"export default {json.dumps(settings)};",
        "babel.config.cjs": resource("babel.config.cjs"),
        _EXPORTS: f'__bridge.begin(); module.exports = __bridge.finish(require("./{answer}"));',
    }


def _for_vitest(answer: str, tests: str, words: list[str]) -> dict[str, str]:
    settings = {"test": {"globals": True, "include": [tests], "setupFiles": ["./bridge.cjs"]}}
    loading = f'__bridge.begin(); const all = __bridge.finish(await import("./{answer}"));'
    exports = (f"const _{w} = all.{w}; export {{ _{w} as {w} }};" for w in (*words, "default"))
    return {
        CONFIGURATION: f"export default {json.dumps(settings)};",
        _EXPORTS: "\n".join([loading, *exports]),
    }


def _words(code: str) -> set[str]:
    return set(re.findall(r"(?:[^\W\d]|\$)[\w$]*", code))


def _own_matchers(tests: str) -> set[str]:
    return set(re.findall(r"(?<![.\w])to\w+", tests)) if "extend" in tests else set()


def _aimed(tests: str, given: Collection[str], *, can_require: bool) -> str:
    """To tests, a relative path is the solution, unless they mock it or the task has that file."""
    others = {*given, *map(posixpath.normpath, _MOCKED.findall(tests))}
    others |= {re.sub(r"(/index)?\.\w+$", "", path) for path in others}

    def aim(found: re.Match[str]) -> str:
        return found[0] if posixpath.normpath(found[3]) in others else f'{found[1]}"{_EXPORTS}"'

    tests = re.sub(r"(?<![\w.$])expect\(", "__checked(expect)(", _RELATIVE.sub(aim, tests))
    if not can_require:
        tests = re.sub(rf'require\s*\(\s*"{_EXPORTS}"\s*\)', "__bridge.solution", tests)
    if not _HAS_TESTS.search(tests):
        tests += '\n;test("the assertions", () => {});'
    # On the first line, so that each line keeps its number.
    return tests if _EXPORTS in tests else f'import "{_EXPORTS}"; {tests}'
