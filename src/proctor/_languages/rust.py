"""Rust, with rustc and the standard library alone."""

import re
from typing import ClassVar

from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._languages.language import WAYS_TO_FAIL, Language, Program
from proctor._roots.toolchains.rust import rust_programs
from proctor._roots.toolchains.toolchain import Toolchain, ask, linker_flag

_MAIN = re.compile(r"^(?:pub )?fn main\(", re.MULTILINE)
# In a module of their own, tests may repeat the solution's imports and names. Naming the macros
# keeps a solution from replacing them.
_DRIVER = """
mod tests {
    use super::*;
    use std::{assert, assert_eq, assert_ne};
    include!("tests.rs");
}
fn NAME() { let _ = std::io::Write::write_all(&mut std::io::stderr(), b"TOKEN"); }
fn NAME_exit(status: i32) -> ! { NAME(); std::process::exit(status) }
#[cfg(not(test))]
fn main() -> impl std::process::Termination { let end = tests::main(); NAME(); end }
// On one thread, the test harness goes by the alphabet.
#[test]
fn zzzz_last() { NAME() }
"""


class Rust(Language):
    names = ("rust", "rs")
    extension = ".rs"
    signs = r"\bassert(_eq|_ne)?!|#\[test\]|\bfn \w+[(<]"
    compile = ("rustc", "--edition=2021", "-Awarnings", "-Cstrip=debuginfo", "main.rs")
    run: tuple[str, ...] = ("./main",)
    self_test = 'fn main() { println!("{text}"); }'
    install = "sudo apt install rustc"
    failed_test = (
        r"panicked at \S*tests\.rs:[\d:]+\n(?P<test>.*(?:\n +(?:left|right): .*)*)"
        r"|panicked at 'assertion failed.*"
    )
    ways_to_fail = WAYS_TO_FAIL
    grammar = "tree_sitter_rust:language"
    nodes: ClassVar = {
        "header": "inner_attribute_item",
        "import": "use_declaration extern_crate_declaration",
        "function": "function_item",
        "type": """struct_item enum_item union_item trait_item impl_item type_item mod_item
            macro_definition foreign_mod_item""",
        "variable": "const_item static_item",
    }
    patterns: ClassVar = {"demo": r"\s*(?://.*\n\s*)*+#\[(?:cfg\(test\)|test)\]"}
    main = "main"
    rewrites: ClassVar = {r"\b(?:std::)?process::exit\(": "crate::NAME_exit("}
    errors: ClassVar = {
        "memory_limit": r"^memory allocation of \d+ bytes failed",
        "runtime_error": r"panicked at .*\n.*",
    }

    def _locate(self) -> Toolchain:
        programs = rust_programs()
        flags = (f"-Clinker={programs['cc']}", f"-Clink-arg={linker_flag(programs['cc'])}")
        return Toolchain(ask(programs["rustc"], "--version"), programs, flags=flags)

    def program(self, code: str) -> Program:
        build = (*self.compile, *self.toolchain.flags, "-O")
        return Program({"main.rs": code}, self.run, build, ("main",))

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        tests = task.tests or ""
        build, run = (*self.compile, *self.toolchain.flags), self.run
        if "#[test]" in tests:
            build, run = (*build, "--test"), (*run, "--test-threads=1")
        else:
            tests = _with_main(tests)
        source = _MAIN.sub("fn solution_main(", code) + proof.fill(_DRIVER)
        return Program({"main.rs": source, "tests.rs": tests}, run, build, ("main",))


def _with_main(tests: str) -> str:
    if _MAIN.search(tests):
        return _MAIN.sub("pub fn main(", tests)
    return f"pub fn main() {{ {tests}\n}}"
