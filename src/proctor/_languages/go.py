"""Go. Its compiler and linker are called directly, on a standard library built once."""

import os
import re
from collections.abc import Iterator, Set
from pathlib import Path
from typing import ClassVar

from tree_sitter import Node

from proctor._answers.code.syntax import definitions_and_statements
from proctor._answers.code.syntax_tree import descendants, parse, text_of
from proctor._cache.builds import cached
from proctor._core.errors import SetupError
from proctor._core.job import Sandbox
from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._languages.language import WAYS_TO_FAIL, Language, Program
from proctor._roots.toolchains.go import LOCAL, go_settings
from proctor._roots.toolchains.toolchain import Toolchain, ask

_TESTIFY = "github.com/stretchr/testify"
_BUILD = (
    'compile -p main -complete -importcfg "$PACKAGES" -o main.a -pack *.go'
    ' && link -s -w -importcfg "$PACKAGES" -o main main.a'
)
_DRIVER = """\
package main

import "os"

func NAME(exit func(int), status int) { println("TOKEN"); exit(status) }
func main() { NAME_main(); NAME(os.Exit, 0) }
"""
# The outer test waits for parallel ones, so its end is the end of all.
_TEST_RUNNER = """\
package main

import "testing"

func {main}() {{
    all := func(t *testing.T) {{ {runs} }}
    test := func(t *testing.T) {{ if t.Run("tests", all) {{ {end} }} }}
    always := func(string, string) (bool, error) {{ return true, nil }}
    testing.Main(always, []testing.InternalTest{{{{Name: "Go", F: test}}}}, nil, nil)
}}
"""
_MAIN = re.compile(r"^func main\(", re.MULTILINE)
_TEST = re.compile(r"^func (Test\w*)\(\w+ \*testing\.T\)", re.MULTILINE)
# What tests use without importing it.
_USUAL = frozenset(
    {"bytes", "errors", "fmt", "log", "math", "os", "reflect", "slices", "sort", "strconv"}
    | {"strings", "testing", "time"}
)


class Go(Language):
    names = ("go", "golang")
    extension = ".go"
    signs = r"\bfunc \w+\(|\*testing\.T|\bt\.(Error|Fatal)|\bpanic\(|\blog\.Fatal|\bos\.Exit"
    compile = ("sh", "-c", _BUILD)
    run = ("./main",)
    self_test = 'package main\nimport "fmt"\nfunc main() { fmt.Println("{text}") }'
    install = "sudo apt install golang-go"
    failed_test = (
        # A report of the testing package, or a panic in the tests' own file.
        r"\A(?![\s\S]*^panic: )[\s\S]*?--- FAIL.*\n(?:\s*--- FAIL.*\n)*(?P<test>(?:  .*\n){0,5})"
        r"|^panic: (?!runtime error).*(?=\n(?:.*\n){0,3}goroutine .*\n"
        r"(?:(?:testing|panic|log).*\n.*\n)*main.*\n.*/tests\.go:)"
    )
    ways_to_fail = WAYS_TO_FAIL
    grammar = "tree_sitter_go:language"
    nodes: ClassVar = {
        "header": "package_clause",
        "import": "import_declaration",
        "function": "function_declaration method_declaration",
        "type": "type_declaration",
        "variable": "var_declaration const_declaration",
    }
    # Go calls `init` by itself.
    patterns: ClassVar = {"type": r"func init\("}
    main = "main"
    rewrites: ClassVar = {r"\bos\.Exit\(": "NAME(os.Exit, ", r"\blog\.Fatal": "log.Panic"}
    libraries: ClassVar = {
        _TESTIFY: (
            f'package main\nimport _ "{_TESTIFY}/assert"\nfunc main() {{}}',
            "sudo apt install golang-github-stretchr-testify-dev",
        )
    }
    errors: ClassVar = {
        "memory_limit": r"^fatal error: runtime: out of memory",
        "runtime_error": r"^(?:panic|fatal error): .*",
    }

    def _locate(self) -> Toolchain:
        settings = go_settings()
        go, version, tools = settings["GO"], settings["GOVERSION"], settings["GOTOOLDIR"]
        roots = [*filter(None, settings["GOPATH"].split(os.pathsep)), "/usr/share/gocode"]
        testify = [root for root in roots if Path(root, "src", _TESTIFY).is_dir()]

        def build(folder: Path) -> None:
            env = {"GOCACHE": str(folder), "GOPATH": os.pathsep.join(testify), "GOFLAGS": ""}
            env |= {"GO111MODULE": "off", "CGO_ENABLED": "0", **LOCAL}
            line = "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}"
            packages = ("std", *(f"{_TESTIFY}/{p}" for p in ("assert", "require") if testify))
            listing = ask(go, "list", "-e", "-export", "-deps", "-f", line, *packages, env=env)
            (folder / "packages").write_text(listing + "\n")

        cache = cached("go", (version, tools, testify), build)
        programs = {name: Path(tools, name).resolve() for name in ("compile", "link")}
        root = Path(settings["GOROOT"]).resolve()
        return Toolchain(version, programs, (root, cache), {"PACKAGES": str(cache / "packages")})

    def _locate_in_image(self, sandbox: Sandbox) -> Toolchain:
        raise SetupError("in an image, a Go task must be a project, with `runner: go`")

    def program(self, code: str) -> Program:
        if _MAIN.search(code) or not _TEST.search(code):
            return self._built(main=code)
        return self._built(main=_in_main_package(code), runner=_runner(code, "main", ""))

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        # A starter imports what its tests, or only some solutions, use.
        code = self._tidied(code, self._imported(task.starter))
        tests = self._as_file(task.tests or "")
        sources = {
            "main": _in_main_package(_MAIN.sub("func _(", code)),
            "tests": _MAIN.sub(f"func {proof.name}_main(", tests),
            "driver": proof.fill(_DRIVER),
        }
        if not _MAIN.search(tests):
            sources["runner"] = _runner(tests, f"{proof.name}_main", f'println("{proof.token}")')
        return self._built(**sources)

    def fit(self, code: str, block: str) -> str:
        """Go refuses an unused import. Only those that the model left unused are its mistake."""
        own = self._imported(block) - _qualifiers(parse(encode(block), self.syntax))
        return code if code == block else self._tidied(code, self._imported(code) - own)

    def _as_file(self, tests: str) -> str:
        """With `main` or `Test` functions, and exactly the imports that they use."""
        tests = re.sub(r"^package \w+", "", tests, count=1, flags=re.MULTILINE)
        if not re.search(r"^func (main|Test\w*)\(", tests, re.MULTILINE):
            outside, inside = definitions_and_statements(tests, self.syntax)
            uses_t = re.search(r"\bt\.(Error|Fatal|Fail|Run)|\(t[,)]", inside)
            head = "TestAll(t *testing.T)" if uses_t else "main()"
            tests = f"{outside}func {head} {{\n{inside}}}\n"
        variables = set(re.findall(r"(\w+)(?=(?:, \w+)* :=)", tests))
        imported = self._imported(tests)
        missing = (_USUAL & _qualifiers(parse(encode(tests), self.syntax))) - imported - variables
        imports = "".join(f'import "{name}"; ' for name in sorted(missing))
        return f"package main; {imports}\n{self._tidied(tests, imported)}"

    def _imported(self, code: str) -> set[str]:
        """The names under which the code knows its packages."""
        return {_name(spec) for spec in _specs(parse(encode(code), self.syntax))} - {"_", "."}

    def _tidied(self, code: str, among: Set[str]) -> str:
        """Without those of these imports that are unused or repeated."""
        source = encode(code)
        root = parse(source, self.syntax)
        unused = set(among - _qualifiers(root))
        parts, start = [], 0
        for declaration in root.named_children:
            specs, cuts = list(_specs(declaration)), []
            for spec in specs:
                cuts += [spec] * (_name(spec) in unused)
                unused |= {_name(spec)} & among
            for cut in [declaration] if cuts and cuts == specs else cuts:
                parts.append(source[start : cut.start_byte])
                start = cut.end_byte + source.startswith(b";", cut.end_byte)
        return decode(b"".join([*parts, source[start:]]))

    def _built(self, **sources: str) -> Program:
        files = {f"{name}.go": code for name, code in sources.items()}
        return Program(files, self.run, self.compile, ("main",))


def _in_main_package(code: str) -> str:
    renamed, found = re.subn(r"^package \w+", "package main", code, count=1, flags=re.MULTILINE)
    return renamed if found else f"package main; {code}"


def _runner(tests: str, main: str, end: str) -> str:
    runs = "; ".join(f't.Run("{name}", {name})' for name in _TEST.findall(tests))
    return _TEST_RUNNER.format(main=main, runs=runs, end=end)


def _specs(node: Node) -> Iterator[Node]:
    return (each for each in descendants(node) if each.type == "import_spec")


def _name(spec: Node) -> str:
    named = spec.child_by_field_name("name") or spec
    return text_of(named).strip('"`').rpartition("/")[2]


def _qualifiers(root: Node) -> set[str]:
    """Each name before a dot, which may be a package's."""
    dotted = (n for n in descendants(root) if n.type in ("selector_expression", "qualified_type"))
    heads = (node.named_children[0] for node in dotted)
    return {text_of(head) for head in heads if head.type.endswith("identifier")}
