"""JavaScript, on Node.js."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Grade
from proctor._core.job import Job, Limits, Sandbox
from proctor._core.project import RunnerName
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._languages.language import Language, Program
from proctor._roots.toolchains.node import node_toolchain, package_links
from proctor._roots.toolchains.toolchain import Toolchain
from proctor._tasks.checks import TestsCheck, checks_of
from proctor._tasks.trees import read_tree
from proctor._verifiers.harness import relaxed, with_run_apart
from proctor._verifiers.tests.node.as_project import Sources, project_files
from proctor._verifiers.tests.node.plan import Plan, plan_tests
from proctor._verifiers.tests.node.scripts import is_module, manifest
from proctor._verifiers.tests.node.tests import Scripts

if TYPE_CHECKING:
    from proctor._verifiers.tests.node.frameworks import Frameworks

# Planning every task of a benchmark would delay the first request.
_FRAMEWORK_SIGNS = re.compile(r"\b(?:expect|jest|vitest|vi|each|beforeAll|afterAll)\b")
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
    empty_function = "function {name}(..._) {}"
    missing_package = (r"Cannot find (?:module|package) '([\w@][\w/-]*)'", 'require("{name}");')
    libraries: ClassVar = {"js-md5": ('require("js-md5");', "npm install -g js-md5")}
    errors: ClassVar = {
        "compile_error": r"^SyntaxError: .*(?=\n +at .*node:internal/(?:vm|modules))",
        "memory_limit": r"JavaScript (?:heap out of memory|invalid size error)",
        "runtime_error": r"^\w*Error\b.*",
    }

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        version = super().prepare(sandbox, tasks)
        checks = (check for task in tasks for check in checks_of(task))
        for check in (check for check in checks if isinstance(check, TestsCheck)):
            try:
                if _FRAMEWORK_SIGNS.search(check.source) and self._plan(check).frameworks:
                    self._frameworks.choose(self._plan(check), sandbox)
            except BrokenTaskError as error:
                self.warnings = tuple({*self.warnings, f"some tasks will be unscored. {error}"})
        return version

    def _locate(self) -> Toolchain:
        return node_toolchain()

    def program(self, code: str) -> Program:
        return Program({"main.js": code, **manifest(is_module(code))}, (*self.run, "main.js"))

    def _job(self, argv: tuple[str, ...], files: Mapping[str, bytes], limits: Limits) -> Job:
        """The machine's packages, which `require` finds by NODE_PATH, also load by `import`."""
        named = {decode(name) for text in files.values() for name in _IMPORTED.findall(text)}
        links = {path: at for path, at in self._links.items() if path.partition("/")[2] in named}
        return replace(super()._job(argv, files, limits), links=links)

    @cached_property
    def _links(self) -> dict[str, str]:
        roots = self._toolchain.env["NODE_PATH"].split(os.pathsep)
        return package_links(*map(Path, filter(None, roots)))

    def _grade_tests(
        self, check: TestsCheck, task: Task, code: str, sandbox: Sandbox, limits: Limits
    ) -> Grade:
        if self._plan(check).frameworks:
            return self._grade_by_framework(check, task, code, sandbox, limits)
        scripts = self._scripts(check, code, sandbox)
        if isinstance(scripts, Grade):
            return scripts
        grade = scripts.run_plain(sandbox, limits)
        if grade.passed and self._isolates(check, task, sandbox, limits):
            return with_run_apart(grade, scripts.run_apart(sandbox, relaxed(limits)))
        return grade

    def _grade_by_framework(
        self, check: TestsCheck, task: Task, code: str, sandbox: Sandbox, limits: Limits
    ) -> Grade:
        plan = self._plan(check)
        name = self._frameworks.choose(plan, sandbox)
        sources = self._sources_for(name, Sources(code, check.source, self.extension), sandbox)
        if isinstance(sources, Grade):
            return sources
        files = project_files(name, sources, plan, check.entry_point, read_tree(task.files))
        return self._frameworks.grade(name, files, check.source, sandbox, limits, probing=not code)

    def _sources_for(self, name: RunnerName, sources: Sources, sandbox: Sandbox) -> Sources | Grade:
        return sources

    @cached_property
    def _frameworks(self) -> "Frameworks":
        from proctor._verifiers.tests.node.frameworks import Frameworks

        return Frameworks()

    def _probe_tests(self, check: TestsCheck, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        if self._plan(check).frameworks:
            return self._grade_by_framework(check, task, "", sandbox, limits).passed
        scripts = self._scripts(check, self._empty(check), sandbox)
        return (
            isinstance(scripts, Scripts) and scripts.run_plain(sandbox, limits, probing=True).passed
        )

    def _can_run_apart(self, check: TestsCheck, sandbox: Sandbox, limits: Limits) -> bool:
        plan = self._plan(check)
        if not plan.keeps_to_itself or plan.leaves_no_doubt or not check.reference:
            return plan.keeps_to_itself and plan.leaves_no_doubt
        scripts = self._scripts(check, check.reference, sandbox)
        return (
            isinstance(scripts, Scripts) and scripts.run_apart(sandbox, limits, strict=True).passed
        )

    def _plan(self, check: TestsCheck) -> Plan:
        return plan_tests(check, self._grammar)

    def _scripts(self, check: TestsCheck, code: str, sandbox: Sandbox) -> Scripts | Grade:
        plan = self._plan(check)
        node = self._job(self.run, {"both": encode(code + plan.source)}, Limits())
        return Scripts(code, plan.source, plan, check.entry_point, node)
