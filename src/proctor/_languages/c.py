"""C, with gcc. C++ builds on it."""

import re
from dataclasses import replace
from typing import ClassVar

from proctor._answers.code.syntax import definitions_and_statements
from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._languages.language import WAYS_TO_FAIL, Language, Program
from proctor._roots.toolchains.toolchain import Toolchain, linker_flag

# The linker sends the start-up code's call of `main` to `__wrap_main`. Assembler names spare the
# headers, whose other names could clash with the solution's.
_DRIVER = """
#undef main
#undef NDEBUG
#include <assert.h>
int NAME_puts(const char *) __asm__("puts");
int NAME_flush(void *) __asm__("fflush");
void NAME_quit(int) __asm__("_Exit");
int NAME_tests(int, char **) __asm__("__real_main");
int NAME_main(int, char **) __asm__("__wrap_main");
void NAME(int status) { NAME_puts("TOKEN"); NAME_flush(0); NAME_quit(status); }
int NAME_main(int argc, char **argv) { NAME(NAME_tests(argc, argv)); return 1; }
"""


class C(Language):
    names: tuple[str, ...] = ("c", "h")
    extension = ".c"
    signs = r"<\w+\.h>|\b(int|void|double|char) \*?\w+\((int|void|char|double|const)\b"
    compile: tuple[str, ...] = ("gcc", "-std=gnu17")
    run = ("./main",)
    self_test = '#include <stdio.h>\nint main(void) { puts("{text}"); }'
    install = "sudo apt install gcc"
    failed_test = r"Assertion [`'](?P<test>.*)' failed"
    ways_to_fail = WAYS_TO_FAIL
    grammar = "tree_sitter_c:language"
    nodes: ClassVar = {
        "import": "preproc_include using_declaration",
        "function": "function_definition",
        "type": """struct_specifier union_specifier enum_specifier class_specifier type_definition
            alias_declaration namespace_definition namespace_alias_definition concept_definition
            linkage_specification preproc_def preproc_function_def preproc_call preproc_if
            preproc_ifdef static_assert_declaration""",
        "variable": "declaration",
        "wrapper": "template_declaration",
    }
    main = "main"
    rewrites: ClassVar = {r"(?<![\w.>])(?:std::)?exit\s*\(": "NAME("}
    libraries: ClassVar = {
        "openssl/": ("#include <openssl/md5.h>\nint main() {}", "sudo apt install libssl-dev")
    }

    # What tests need without including it, by a pattern for its use.
    _headers: ClassVar[dict[str, str]] = {
        r"\b(f?printf|f?puts|snprintf)\(": "#include <stdio.h>",
        r"\b(abs|abort|[cm]alloc|free|rand)\(|\b(NULL|EXIT_\w+)\b": "#include <stdlib.h>",
        r"\b(str(n?cmp|len|cpy)|mem(cmp|cpy|set))\(": "#include <string.h>",
        r"\b(fabs|sqrt|pow)\(": "#include <math.h>",
        r"\b(true|false)\b": "#ifndef true\n#include <stdbool.h>\n#endif",
    }

    def _locate(self) -> Toolchain:
        tools = super()._locate()
        return replace(tools, flags=(linker_flag(tools.programs[self.compile[0]]),))

    def program(self, code: str) -> Program:
        return self._built(code, ("-O2",))

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        tests = task.tests or ""
        headers = [line for use, line in self._headers.items() if re.search(use, tests)]
        parts = (
            f"#define main solution_main\n#line 1\n{code}",
            proof.fill(_DRIVER),
            *headers,
            f'#line 1 "tests{self.extension}"',
            tests if re.search(r"\bmain\s*\(", tests) else self._in_main(tests),
        )
        program = self._built("\n".join(parts), self._test_flags(task))
        return replace(program, compile=(*program.compile, "-Wl,--wrap=main"))

    def _test_flags(self, task: Task) -> tuple[str, ...]:
        return ("-O0",)

    def _built(self, code: str, flags: tuple[str, ...]) -> Program:
        source = f"main{self.extension}"
        libraries = ("-lm", "-lcrypto") if "openssl/" in code else ("-lm",)
        link = ("-o", "main", *self.toolchain.flags, *libraries)
        build = (*self.compile, *flags, "-pipe", "-w", source, *link)
        return Program({source: code}, self.run, build, ("main",))

    def _in_main(self, tests: str) -> str:
        outside, inside = definitions_and_statements(tests, self.syntax)
        return f"{outside}int main(void) {{\n{inside}}}"
