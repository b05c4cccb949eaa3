"""`go test`. A test is named by its package: `path::TestName` and `path::TestName/subtest`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import ClassVar, Literal

from proctor._cache.builds import cached
from proctor._core.errors import HarnessError
from proctor._core.files import Files
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._core.text import decode, encode
from proctor._roots.toolchains.go import go_settings
from proctor._roots.toolchains.toolchain import Toolchain, ask
from proctor._trees.checkouts import in_project
from proctor._verifiers.project.runners.results import accounted
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner

# Go must write to its cache, so each job has one of its own that links to the warm one's files.
_SCRIPT = """\
export GOCACHE="$HOME/cache/go" GOTOOLCHAIN=local GOPROXY=off
[ -z "$WARM" ] || { mkdir -p "$GOCACHE"; cp -Rsn "$WARM/." "$GOCACHE" 2> /dev/null; }
exec go test -json "$@"
"""
_USUAL_PACKAGES = (
    "bufio bytes container/heap container/list context encoding/json errors fmt io log math "
    "math/big math/rand net/http/httptest os os/exec regexp sort strconv strings sync testing time"
)
_PACKAGE = re.compile(r"^package (\w+?)(?:_test)?\b", re.MULTILINE)
_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_TEST = re.compile(r"^func (Test(?![a-z])\w*)\(\w* ?\*testing\.T\)", re.MULTILINE)
_UNBUILT = re.compile(r"^FAIL\t(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
_NO_MODULE = re.compile(
    r"^(?:go: |\S+\.go:\d+:\d+: )(?:\S+: )?module lookup disabled", re.MULTILINE
)
_PROGRESS = re.compile(r"^\x16?(?:=== [A-Z]+ | *--- PASS: ).*\n", re.MULTILINE)
# An event is lost where the test's own output did not end its last line.
_ENDED = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$", re.MULTILINE)
_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
}
_Event = Mapping[str, str]


class Go(Runner):
    name = "go"
    install = "To install it: sudo apt install golang-go"
    version = "go version"
    configuration = ("**/go.mod", "**/go.sum", "**/go.work", "**/go.work.sum", "**/vendor")
    trial: ClassVar = {
        "go.mod": "module trial\n",
        "trial_test.go": 'package trial\nimport "testing"\nfunc TestTrial(t *testing.T) {}\n',
    }
    allowance = 15

    def _locate(self, sandbox: Sandbox) -> Toolchain:
        local = {"GOTOOLCHAIN": "local", "GOFLAGS": "", "GOENV": "off", "GOWORK": "off"}
        settings = go_settings(sandbox.root.go)
        root, modules = Path(settings["GOROOT"]).resolve(), Path(settings["GOMODCACHE"])
        go = (root / "bin" / "go").resolve()

        def warm(folder: Path) -> None:
            imports = "".join(f'import _ "{name}"\n' for name in _USUAL_PACKAGES.split())
            for name, text in {**self.trial, "usual.go": f"package trial\n{imports}"}.items():
                (folder / name).write_text(text)
            env = {**local, "GOCACHE": str(folder / "cache"), "GO111MODULE": "on"}
            ask(go, "test", "-count=1", env=env, cwd=folder)
            (folder / "cache" / "trim.txt").unlink(missing_ok=True)

        cache = cached("go-test", (settings["GOVERSION"], root), warm)
        env = {"WARM": str(cache / "cache"), "GOROOT": str(root)}
        env |= {"GOMODCACHE": str(modules)} if modules.is_dir() else {}
        return Toolchain(settings["GOVERSION"], {"go": go}, (root, cache, modules), env)

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        # A solution can print what a passing test does, but not what this last one does.
        last, sources = f"Test_{secret()}", _test_sources(files)
        added = {
            posixpath.join(folder, f"zzzz_{last}_test.go"): encode(
                f'package {package[1]}_test\nimport "testing"\nfunc {last}(*testing.T) {{}}\n'
            )
            for folder, text in sources.items()
            if (package := _PACKAGE.search(text))
        }
        paths = {_import_path(folder, files): text for folder, text in sources.items()}
        # With -v, any version loses events as the older ones do.
        given = tuple(word for word in project.runner_args if word not in ("-v", "-v=true"))
        arguments, chosen = _with_test(given, last)
        if not any(word.startswith(".") or word.endswith(("...", *paths)) for word in arguments):
            folders = sources.keys() & map(posixpath.dirname, project.focus)
            arguments = (*(sorted(f"./{each}" for each in folders) or ["./..."]), *arguments)
        declared = {path: _declared(text, chosen) for path, text in paths.items()}
        return Invocation(
            _SCRIPT, lambda done: _outcome(done, last, declared), arguments, in_project(added)
        )


def _outcome(execution: Execution, last: str, declared: Mapping[str, list[str]]) -> Outcome:
    events = list(_events(decode(execution.stdout)))
    printed = "".join(event.get("Output", "") for event in events)
    packages = defaultdict(list)
    for event in events:
        packages[event.get("Package")].append(event)
    unbuilt, said = _UNBUILT.findall(printed), decode(execution.stderr) + printed
    errors = "\n".join(dict.fromkeys(re.findall(r"(?m)^\S*\.go:\d+.*(?:\n\t.*)*", said)))
    why = errors or decode(execution.stderr) or "It does not compile"
    tests = [Reported(name, "failed", why, required=False) for name in unbuilt]
    for name, own in packages.items():
        if name and name not in unbuilt:
            results = _results(own, last, declared.get(name, []))
            tests += (replace(test, name=f"{name}::{test.name}") for test in results)
    built = not unbuilt and (execution.succeeded or any(packages))
    if not built and _NO_MODULE.search(said):
        raise HarnessError(
            "A module of go.mod is not on this machine. Give the task `environment: project`."
        )
    execution = replace(execution, stdout=encode(_PROGRESS.sub("", printed)))
    return Outcome(execution, tuple(tests), built)


def _test_sources(files: Files) -> dict[str, str]:
    """The text of each folder's tests."""
    sources: dict[str, str] = defaultdict(str)
    for path, content in files.items():
        if path.endswith("_test.go") and not re.search(r"(^|/)(vendor/|testdata/|[._])", path):
            sources[posixpath.dirname(path)] += decode(content).removeprefix("\ufeff") + "\n"
    return sources


def _import_path(folder: str, files: Files) -> str:
    inner = PurePosixPath(folder)
    for root in (inner, *inner.parents):
        if module := _MODULE.search(decode(files.get(str(root / "go.mod"), b""))):
            return str(module[1] / inner.relative_to(root))
    return "command-line-arguments"


def _with_test(arguments: tuple[str, ...], test: str) -> tuple[tuple[str, ...], str]:
    """With that test added to what `-run` chooses, and the pattern that `-run` had."""
    words, chosen = list(arguments), ""
    for at, word in enumerate(arguments):
        if given := re.fullmatch(r"--?run=(.+)", word):
            words[at], chosen = f"{word}|{test}", given[1]
        elif at and arguments[at - 1] in ("-run", "--run"):
            words[at], chosen = f"{word}|{test}", word
    return tuple(words), chosen


def _declared(source: str, chosen: str) -> list[str]:
    with suppress(re.error):
        return [name for name in _TEST.findall(source) if re.search(chosen.split("/")[0], name)]
    return []


def _events(output: str) -> Iterator[_Event]:
    """Before Go 1.24, what is said of the build is not JSON."""
    for line in output.split("\n"):
        try:
            yield {key: value for key, value in json.loads(line).items() if isinstance(value, str)}
        except (ValueError, AttributeError, RecursionError):
            yield {"Output": f"{line}\n"}


def _results(events: list[_Event], last: str, declared: list[str]) -> list[Reported]:
    """Of one package."""
    printed = defaultdict(list)
    said = []
    for event in events:
        if name := event.get("Test"):
            printed[name].append(event.get("Output", ""))
            if outcome := _OUTCOMES.get(event.get("Action", "")):
                said.append(Reported(name, outcome))
    ended = _ENDED.findall("".join(event.get("Output", "") for event in events))
    lost = printed.keys() - {test.name for test in said}
    said += [Reported(name, _OUTCOMES[word.lower()]) for word, name in ended if name in lost]
    said = [
        replace(test, message=re.sub(r"(?m)^ *(===|---) [A-Z]+:? .*\n", "", "".join(lines)))
        for test in dict.fromkeys(said)
        for lines in [printed[test.name] if test.outcome != "passed" else []]
    ]
    finished = Reported(last, "passed") in said
    collected = list(printed) if finished else declared
    return [test for test in accounted(said, collected, finished) if test.name != last]
