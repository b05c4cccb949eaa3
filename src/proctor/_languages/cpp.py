"""C++, with g++ and a precompiled standard library."""

import re
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from proctor._cache.builds import cache_root, cached
from proctor._core.task import Task
from proctor._languages.c import C
from proctor._languages.language import Program
from proctor._roots.toolchains.toolchain import ImageToolchain, Toolchain, ask
from proctor._tasks.checks import tests_check

# Only code that asks for the whole library gets it, and only if no macro of its own comes first.
_WHOLE_LIBRARY = re.compile(
    r"(?:[ \t]*+(?:#[ \t]*include.*|#define main .*|#line.*|//.*)?\n)*?"
    r"[ \t]*#[ \t]*include *<bits/stdc\+\+\.h>"
)
# A function that ends without returning gives garbage, and such a bool can pass as true and false.
_TESTED = ("-O0", "-fsanitize=return", "-fsanitize-undefined-trap-on-error")


class Cpp(C):
    names = ("cpp", "c++", "cxx", "cc", "hpp")
    extension = ".cpp"
    signs = r"\bstd::|#include <[\w/+]+>|\bvector<|stdc\+\+"
    compile = ("g++", "-std=gnu++20")
    self_test = '#include <cstdio>\nint main() { std::puts("{text}"); }'
    install = "sudo apt install g++"
    grammar = "tree_sitter_cpp:language"
    libraries: ClassVar = {
        **C.libraries,
        "boost/": ("#include <boost/any.hpp>\nint main() {}", "sudo apt install libboost-dev"),
    }
    errors: ClassVar = {"memory_limit": r"^terminate called .* 'std::bad_alloc'"}
    _headers: ClassVar = {
        **C._headers,
        r"\b(true|false)\b": "",
        r"\babs\(": "#include <cmath>",
        r"\b(cout|cerr)\b": "#include <iostream>",
        r"\bstring\b": "#include <string>",
        r"\bvector<": "#include <vector>",
        r"\bmap<": "#include <map>",
        r"\bset<": "#include <set>",
        r"\b(\w+_error|invalid_argument|out_of_range)\b": "#include <stdexcept>",
        r"(?<![:<\w])(vector<|map<|set<|string \w+ ?[=;(]|cout )": "using namespace std;",
    }

    def _locate(self) -> Toolchain:
        return replace(super()._locate(), folders=(cache_root(),))

    def _test_flags(self, task: Task) -> tuple[str, ...]:
        standard = tests_check(task).cpp_standard
        return (*_TESTED, f"-std={standard}") if standard else _TESTED

    def _built(self, code: str, flags: tuple[str, ...]) -> Program:
        if _WHOLE_LIBRARY.match(code) and not isinstance(self.toolchain, ImageToolchain):
            flags = (*flags, "-include", str(self._precompiled(flags)))
        return super()._built(code, flags)

    def _precompiled(self, flags: tuple[str, ...]) -> Path:
        compiler = self.toolchain.command((*self.compile, *flags))

        def build(folder: Path) -> None:
            (folder / "library.h").write_text("#include <bits/stdc++.h>\n")
            ask(*compiler, "-x", "c++-header", folder / "library.h")

        return cached("cpp", (compiler, self.toolchain.version), build) / "library.h"
