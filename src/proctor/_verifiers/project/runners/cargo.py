"""`cargo test`. Its tests are named as it prints them, such as `module::name`."""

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
from proctor._core.grade import Reported
from proctor._core.job import Limits, Sandbox
from proctor._core.proof import secret
from proctor._core.text import decode, encode
from proctor._roots.toolchains.rust import rust_programs
from proctor._roots.toolchains.toolchain import Toolchain, locate
from proctor._tasks.trees import Files
from proctor._verifiers.project.runners.results import accounted
from proctor._verifiers.project.runners.runner import Argv, Outcome
from proctor._verifiers.project.runners.tool import ToolRunner

# Listing the tests builds them. Where a filter leaves the last test out, a second filter adds it.
_SCRIPT = """\
export CARGO_NET_OFFLINE=true CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0 RUST_TEST_THREADS=1
if [ -n "$REGISTRY" ]; then
  mkdir ../.cargo && ln -s "$REGISTRY" ../.cargo/registry && echo "$SOURCES" > ../.cargo/config.toml
fi
cargo test {options} -- "$@" --list > ../list || exit
if ! grep -q {last} ../list; then
  set -- "$@" {last}
  cargo test {options} -- "$@" --list > ../list 2> /dev/null
fi
cat ../list >&3 && echo built >&3 && rm ../list
exec cargo test --no-fail-fast {options} -- "$@" 3>&-
"""
_CRATE_ROOT = re.compile(r"(^|/)(src/(lib|main)|(tests|src/bin)/[^/]+(/main)?)\.rs$")
_STARTS = re.compile(r"^test (.{1,500}?)(?: - should panic| - compile(?: fail)?)? \.\.\. ", re.M)
_ENDS = re.compile(r"(ok|FAILED|ignored(?:, .{0,500})?)$", re.MULTILINE)
_CAPTURED = re.compile(r"^---- (.{1,500}) stdout ----\n", re.MULTILINE)
_NO_CRATE = re.compile(r"no matching package|failed to (select a version|download|get `)")


class Cargo(ToolRunner):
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

    def _locate(self) -> Toolchain:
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

    def _test(self, arguments: Argv, files: Files, sandbox: Sandbox, limits: Limits) -> Outcome:
        # Tests run by the alphabet. A solution can print a pass for any but this last one.
        last = f"zzzz_{secret()}"
        ended = {
            path: content + encode(f"\n#[test] fn {last}_{number}() {{}}\n")
            for number, (path, content) in enumerate(files.items())
            if _CRATE_ROOT.search(path)
        }
        cut = arguments.index("--") if "--" in arguments else len(arguments)
        script = _SCRIPT.format(options=shlex.join(arguments[:cut]), last=last)
        execution = sandbox.run(
            self._job(script, {**files, **ended}, limits, *arguments[cut + 1 :])
        )
        listing, printed = decode(execution.report), decode(execution.stdout)
        built = listing.endswith("built\n")
        if not built and b"Compiling" not in execution.stderr:
            _check_crates(decode(execution.stderr))
        said, tests = list(_results(printed)), []
        for program in re.split(r"(?m)^\d+ tests?, \d+ benchmarks?$", listing):
            names = dict.fromkeys(map(_name, re.findall(r"(?m)^(.+): test$", program)))
            own = [test for test in said if test.name in names]
            finished = all(Reported(name, "passed") in own for name in names if last in name)
            tests += accounted(own, [name for name in names if last not in name], finished)
        printed = re.sub(r"(?m)^test .{1,500} \.\.\. ok\n", "", printed)
        execution = replace(execution, stdout=encode(printed))
        return Outcome(execution, tuple(test for test in tests if last not in test.name), built)


def _sources(path: Path) -> dict[str, dict[str, str]]:
    try:
        return dict(tomllib.loads(path.read_text()).get("source", {})) if path.exists() else {}
    except ValueError as error:
        raise SetupError(f"{path} cannot be read: {error}") from error


def _check_crates(said: str) -> None:
    if line := next(filter(_NO_CRATE.search, said.splitlines()), None):
        raise HarnessError(
            f"A crate is not on this machine ({line.removeprefix('error: ')}). "
            "Run `cargo fetch` in the project."
        )


def _name(printed: str) -> str:
    """A documentation test's line differs from one answer to the next."""
    return re.sub(r" ?\(line \d+\)$", "", printed)


def _results(printed: str) -> Iterator[Reported]:
    _, *parts = _CAPTURED.split(printed)
    for name, output in zip(parts[::2], parts[1::2], strict=True):
        if re.search(rf"\n    {re.escape(name)}\n", printed):
            yield Reported(
                _name(name), "failed", re.split(r"\nnote: run with|\nfailures:", output)[0]
            )
    _, *parts = _STARTS.split(printed)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        # What a test's child prints comes between its name and its result.
        own = re.split(r"\n(?:failures:|successes:|test result:|running \d+ test)", rest)[0]
        match _ENDS.findall(own)[-1:]:
            case ["ok"]:
                yield Reported(_name(name), "passed")
            case ["FAILED"]:
                yield Reported(_name(name), "failed")
            case [ignored]:
                yield Reported(_name(name), "skipped", ignored)
