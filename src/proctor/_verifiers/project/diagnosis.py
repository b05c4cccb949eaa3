"""Why a task is broken, and how it is most likely mended."""

import re
from collections.abc import Mapping

from proctor._core.errors import BrokenTaskError
from proctor._core.job import Ending
from proctor._core.text import clip, decode, quoted
from proctor._verifiers.outcome import how_it_ended
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners.runner import Outcome
from proctor._verifiers.project.trial import Trials

_LINES_QUOTED = 15
_NO_MODULE = re.compile(
    r"No module named '?(\w+)(?:'|$)"
    r"""|(?:Cannot find (?:module|package)|Failed to load url) ['"]?([@\w][\w/-]*)""",
    re.MULTILINE,
)
_BAD_SYNTAX = re.compile(
    r'File "([^"\n]+)", line \d+\n(?:.*\n){0,2}.*(?:Syntax|Indentation)Error'
    r"|^(?:vet: )?(\S+\.go):\d+:\d+: (?:syntax error|expected ')"
    r"|^(\S+\.java):\d+: error: (?:reached end of file|'.' expected|illegal start)"
    r"|(?:unclosed|mismatched closing) delimiter.*\n *--> (\S+\.rs):",
    re.MULTILINE,
)
_NO_JAVA_PACKAGE = re.compile(r"error: package ([\w.]+) does not exist")
_OLD_TOOLCHAIN = re.compile(
    r"(?:go\.mod |module )requires [gG]o (?:>= )?[\d.]+|rustc [\d.]+ is not supported"
    r"|requires rustc [\d.]+|feature `edition\d+` is required"
)
_NO_NETWORK = (
    r"name resolution|Network is unreachable|getaddrinfo|ENOTFOUND|EAI_AGAIN|dial tcp: lookup"
)
# What the output says, and what to do about it.
_ADVICE = {
    r"PackageNotFoundError|DistributionNotFound|No module named '[\w.]*_version'": (
        "The project must be installed. Give the task `environment: project`."
    ),
    _NO_NETWORK: (
        "A test needs the network, which a workspace lacks. Leave it out with `must_pass`."
    ),
    r"not a git repository": "A test needs the git history. Leave it out with `must_pass`.",
    _OLD_TOOLCHAIN.pattern: "The project needs a newer toolchain than this machine's.",
    r"settings are not configured": "Give the task `env: {DJANGO_SETTINGS_MODULE: NAME}`.",
}


def explained(head: str, outcome: Outcome, space: ProjectFiles) -> str:
    """A first line that stands alone, then the likely fix and the end of the runner's output."""
    said, execution = _all_said(outcome), outcome.execution
    advice = next((fix for sign, fix in _ADVICE.items() if re.search(sign, said)), "")
    if not advice and (module := _NO_MODULE.search(said)):
        advice = f"It needs {module[1] or module[2]}. Name its package in the task's `environment`."
    if execution.ending in (Ending.CPU_LIMIT, Ending.WALL_LIMIT):
        advice = "Choose fewer tests with `runner_args`, or raise the task's `timeout`."
    if not advice and any(test.outcome == "passed" for test in outcome.tests or ()):
        advice = "Mend the reference, or name the tests that decide in `must_pass`."
    printed = quoted(decode(execution.stdout + b"\n" + execution.stderr), _LINES_QUOTED)
    return "\n".join(filter(None, [head, advice])) + printed


def wanted_the_network(outcome: Outcome) -> bool:
    return bool(re.search(_NO_NETWORK, _all_said(outcome)))


def check_loading(trials: Trials, untouched: Outcome) -> None:
    """With no reference to show the tests sound, looks for faults that no answer could mend."""
    space, said = trials.space, _all_said(untouched)
    fixed = space.own_texts
    fault = _bad_syntax(said, fixed) or _lacking_module(said, space) or _lacking_tool(said, space)
    # An answer may mend code that ends the run before its first test, but then it is blamed.
    is_blamed = any(path.rpartition("/")[2] in said for path in space.files.keys() - fixed.keys())
    if untouched.tests == () and untouched.built and untouched.is_whole and not is_blamed:
        fault = fault or f"the runner found none, and {how_it_ended(untouched.execution)}"
    if fault:
        raise BrokenTaskError(explained(f"The tests cannot load: {fault}", untouched, space))


def _all_said(outcome: Outcome) -> str:
    messages = (test.message for test in outcome.tests or () if test.outcome == "failed")
    printed = map(decode, (outcome.execution.stdout, outcome.execution.stderr))
    return clip("\n".join([*messages, *printed]), 100_000)


def _bad_syntax(said: str, fixed: Mapping[str, str]) -> str | None:
    for found in _BAD_SYNTAX.finditer(said):
        named = "/" + found[found.lastindex or 0].removeprefix("./")
        if path := next((path for path in fixed if named.endswith(f"/{path}")), None):
            return f"{path} has a syntax error"
    return None


def _lacking_module(said: str, space: ProjectFiles) -> str | None:
    for name in {python or node for python, node in _NO_MODULE.findall(said)}:
        imported = re.compile(rf"""(?:import|from|require|-m)[ (]+['"]?{re.escape(name)}\b""")
        is_asked = name in space.task.prompt and space.may_add(name)
        texts = (*space.own_texts.values(), space.project.command or "")
        if not is_asked and any(map(imported.search, texts)):
            return f"they need {name}"
    return None


def _lacking_tool(said: str, space: ProjectFiles) -> str | None:
    if old := _OLD_TOOLCHAIN.search(said):
        return f"the toolchain says: {old[0]}"
    for package in _NO_JAVA_PACKAGE.findall(said):
        # The answer may have to add a class or a package of the project's own.
        declared = f"package {'.'.join(package.split('.')[:2])}".encode()
        is_own = any(
            declared in content for content in (*space.files.values(), *space.hidden.values())
        )
        if "." in package and package[0].islower() and not (is_own or package in space.task.prompt):
            return f"they need the Java package {package}. Put its jar on the CLASSPATH"
    return None
