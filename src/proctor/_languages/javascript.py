"""JavaScript, on Node.js."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from proctor._core.text import decode
from proctor._languages.language import Language, Program
from proctor._languages.node_source import is_module, manifest
from proctor._roots.toolchains.node import node_toolchain, package_links
from proctor._roots.toolchains.toolchain import Toolchain

_IMPORTED = re.compile(rb"""\b(?:from|import)[\s(]{0,9}["'`]((?:@[\w.-]+/)?[\w.-]+)""")


class JavaScript(Language):
    names: tuple[str, ...] = ("javascript", "js", "node", "nodejs", "mjs", "cjs")
    extension = ".js"
    run = ("node", "--random-seed=1", "--stack-size=60000")
    self_test = 'console.log("{text}");'
    install = "sudo apt install nodejs"
    signs = r"\bassert\.\w+\(|[=!]==|\brequire\(|\bconsole\.|\b(const|let|function) \w|\bthrow "
    grammar = "tree_sitter_javascript:language"
    nodes: ClassVar = {
        "header": "hash_bang_line",
        "import": "import_statement",
        "function": "function_declaration generator_function_declaration",
        "type": """class_declaration abstract_class_declaration interface_declaration
            type_alias_declaration enum_declaration ambient_declaration export_statement
            function_signature""",
        "variable": "lexical_declaration variable_declaration",
    }
    harness = "node"
    empty_function = "function {name}(..._) {}"
    missing_package = (r"Cannot find (?:module|package) '([\w@][\w/-]*)'", 'require("{name}");')
    libraries: ClassVar = {"js-md5": ('require("js-md5");', "npm install -g js-md5")}
    errors: ClassVar = {
        "compile_error": r"^SyntaxError: .*(?=\n +at .*node:internal/(?:vm|modules))",
        "memory_limit": r"JavaScript (?:heap out of memory|invalid size error)",
        "runtime_error": r"^\w*Error\b.*",
    }

    def _locate(self) -> Toolchain:
        return node_toolchain()

    def program(self, code: str) -> Program:
        return Program({"main.js": code, **manifest(is_module(code))}, (*self.run, "main.js"))

    def links(self, files: Mapping[str, bytes]) -> Mapping[str, str]:
        """The machine's packages, which `require` finds by NODE_PATH, also load by `import`."""
        named = {decode(name) for text in files.values() for name in _IMPORTED.findall(text)}
        return {path: at for path, at in self._links.items() if path.partition("/")[2] in named}

    @cached_property
    def _links(self) -> dict[str, str]:
        roots = self.toolchain.env["NODE_PATH"].split(os.pathsep)
        return package_links(*map(Path, filter(None, roots)))
