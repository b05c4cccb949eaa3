"""`cargo test`. A test is named by its program: `tests/it.rs::name`, `crate/src/lib.rs::name`."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from proctor._core.errors import HarnessError, SetupError
from proctor._core.files import LINK, Files, mode_of, with_mode
from proctor._core.grade import Reported
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.project import Project
from proctor._core.proof import secret
from proctor._core.text import decode, encode
from proctor._roots.toolchains.rust import rust_programs
from proctor._roots.toolchains.toolchain import Toolchain, locate
from proctor._trees.checkouts import in_project
from proctor._verifiers.project.runners.results import accounted, numbered
from proctor._verifiers.project.runners.runner import Invocation, Outcome, Runner

# Listing the tests builds them. Where a filter leaves the last test out, a second filter adds it.
_SCRIPT = """\
export CARGO_NET_OFFLINE=true CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0 RUST_TEST_THREADS=1
export CARGO_TARGET_DIR="$HOME/cache/target" CARGO_TERM_COLOR=never
mkdir -p ../.cargo && echo "$SOURCES" > ../.cargo/config.toml
[ -z "$REGISTRY" ] || ln -s "$REGISTRY" ../.cargo/registry
cargo test {options} -- "$@" --list > ../list 2>&1 || {{ cat ../list >&2; exit 1; }}
if ! grep -q '{last}_[0-9]*: test$' ../list; then
  set -- "$@" {last}
  cargo test {options} -- "$@" --list > ../list 2>&1
fi
cat ../list >&3 && echo built >&3 && rm ../list
exec cargo test --no-fail-fast {options} -- "$@" 2>&1 3>&-
"""
_PROGRAM = re.compile(r"^ +(Running .*\)|Doc-tests \S+)$", re.MULTILINE)
_CRATE_ROOT = re.compile(r"(^|/)(src/(lib|main)|(tests|src/bin)/[^/]+(/main)?)\.rs$")
_STARTS = re.compile(r"^test (.{1,500}?)(?: - should panic| - compile(?: fail)?)? \.\.\. ", re.M)
_ENDS = re.compile(r"(ok|FAILED|ignored(?:, .{0,500})?)$", re.MULTILINE)
_CAPTURED = re.compile(r"^---- (.{1,500}) stdout ----\n", re.MULTILINE)
_NO_CRATE = re.compile(r"no matching package|failed to (select a version|download|get `)")


class Cargo(Runner):
    name = "cargo"
    install = "To install it: sudo apt install cargo"
    version = "cargo --version"
    configuration = (
        *("**/Cargo.toml", "**/Cargo.lock", "**/build.rs", "**/.cargo", "rust-toolchain*"),
    )
    trial: ClassVar = {
        "Cargo.toml": '[package]\nname = "trial"\nversion = "0.1.0"\n',
        "src/main.rs": "fn main() {}\n#[test]\nfn trial() {}\n",
    }
    allowance = 30

    def is_inline(self, test: str) -> bool:
        return not re.match(r"(tests|examples|benches)/\S+\.rs::", test)

    def _locate(self, sandbox: Sandbox) -> Toolchain:
        programs = rust_programs()
        cargo = programs["rustc"].with_name("cargo")
        programs["cargo"] = cargo if cargo.exists() else locate("cargo")
        # Of the user's own folder, jobs get the crates and where they come from, and no token.
        home = Path(os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo")).absolute()
        sources = _sources(home / "config.toml")
        folders = [Path(each["directory"]) for each in sources.values() if "directory" in each]
        settings = (
            f"source.{json.dumps(name)}.{key} = {json.dumps(value, ensure_ascii=False)}"
            for name, source in sources.items()
            for key, value in source.items()
        )
        env = {"REGISTRY": str(home / "registry"), "SOURCES": "\n".join(settings)}
        return Toolchain("", programs, (home / "registry", *folders), env)

    def invocation(
        self, project: Project, files: Files, sandbox: Sandbox, limits: Limits
    ) -> Invocation:
        # Tests run by the alphabet. A solution can print a pass for any but this last one.
        last, arguments = f"zzzz_{secret()}", project.runner_args
        ended = {
            path: with_mode(content + encode(f"\n#[test] fn {last}_{n}() {{}}\n"), mode_of(content))
            for n, (path, content) in enumerate(files.items())
            if _CRATE_ROOT.search(path) and mode_of(content) != LINK
        }
        cut = arguments.index("--") if "--" in arguments else len(arguments)
        script = _SCRIPT.format(options=shlex.join(arguments[:cut]), last=last)
        return Invocation(
            script, lambda done: _outcome(done, last), arguments[cut + 1 :], in_project(ended)
        )


def _outcome(execution: Execution, last: str) -> Outcome:
    listing, printed = decode(execution.report), decode(execution.stdout)
    built = listing.endswith("built\n")
    if not built and b"Compiling" not in execution.stderr:
        _check_crates(decode(execution.stderr))
    outputs, tests = _by_program(printed), list[Reported]()
    for program, listed in _by_program(listing).items():
        names = re.findall(r"(?m)^(.+): test$", listed)
        own = [test for test in _results(outputs.get(program, "")) if test.name in names]
        finished = all(Reported(name, "passed") in own for name in names if last in name)
        results = {t.name: t for t in accounted(own, [n for n in names if last not in n], finished)}
        # A documentation test's line differs from one answer to the next.
        kept = (results[name] for name in sorted(names, key=_line_of) if last not in name)
        start = _start_of_names(program)
        tests += (replace(t, name=start + re.sub(r" ?\(line \d+\)$", "", t.name)) for t in kept)
    printed = re.sub(r"(?m)^test .{1,500} \.\.\. ok\n", "", printed)
    return Outcome(replace(execution, stdout=encode(printed)), tuple(numbered(tests)), built)


def _by_program(text: str) -> dict[str, str]:
    before, *parts = _PROGRAM.split(text)
    return {"": before, **dict(zip(parts[::2], parts[1::2], strict=True))}


def _start_of_names(program: str) -> str:
    if not (found := re.fullmatch(r"Running (unittests )?(\S+) \(.*/(\w+)-\w+\)", program)):
        return ""
    return f"{found[3]}/{found[2]}::" if found[1] else f"{found[2]}::"


def _line_of(name: str) -> int:
    return int(line[1]) if (line := re.search(r"\(line (\d{1,9})\)$", name)) else 0


def _sources(path: Path) -> dict[str, dict[str, str]]:
    try:
        return dict(tomllib.loads(path.read_text()).get("source", {})) if path.exists() else {}
    except ValueError as error:
        raise SetupError(f"{path} cannot be read: {error}") from error


def _check_crates(said: str) -> None:
    if line := next(filter(_NO_CRATE.search, said.splitlines()), None):
        raise HarnessError(
            f"A crate is not on this machine ({line.removeprefix('error: ')}). "
            "Give the task `environment: project`."
        )


def _results(printed: str) -> Iterator[Reported]:
    _, *parts = _CAPTURED.split(printed)
    for name, output in zip(parts[::2], parts[1::2], strict=True):
        if re.search(rf"\n    {re.escape(name)}\n", printed):
            yield Reported(name, "failed", re.split(r"\nnote: run with|\nfailures:", output)[0])
    _, *parts = _STARTS.split(printed)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        # What a test's child prints comes between its name and its result.
        own = re.split(r"\n(?:failures:|successes:|test result:|running \d+ test)", rest)[0]
        match _ENDS.findall(own)[-1:]:
            case ["ok"]:
                yield Reported(name, "passed")
            case ["FAILED"]:
                yield Reported(name, "failed")
            case [ignored]:
                yield Reported(name, "skipped", ignored)
