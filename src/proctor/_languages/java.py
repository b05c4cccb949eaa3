"""Java. The compiler starts from an archive of its own classes."""

import re
from typing import ClassVar

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import provided
from proctor._answers.code.syntax import Parsed, definitions_and_statements, members, split
from proctor._answers.code.syntax_classes import holder, name_of
from proctor._answers.code.syntax_tree import text_of
from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._languages.language import WAYS_TO_FAIL, Language, Program
from proctor._roots.toolchains.jdk import JAVAC, JVM, java_toolchain
from proctor._roots.toolchains.toolchain import Toolchain

_DRIVER = """
class NAME {
    static void end(int status) {
        System.out.flush();
        System.err.println("TOKEN");
        Runtime.getRuntime().halt(status);
    }
    public static void main(String[] args) throws Throwable { TESTS.main(args); end(0); }
}
"""
_MAIN = re.compile(r"\bvoid\s+main\s*\(")
# What tests use without importing it.
_UTILITY = re.compile(
    r"(?<![\w.])(Arrays|Collections|Objects|Optional|Random|(?:Array|Linked)?List"
    r"|(?:Hash|Tree)?(?:Map|Set))\b"
)
_BARE_CALL = re.compile(r"(?<![\w.])(\w+)\(")
_PUBLIC = re.compile(r"\bpublic\s+(?=(?:\w+\s+)*(?:class|interface|enum|record)\b)")
_TYPES = ("class", "type")


class Java(Language):
    names = ("java",)
    extension = ".java"
    signs = r"(?m)\bpublic (static|class)\b|\bSystem\.\w|^\s*assert [^(].*;$|\bRuntimeException"
    run = ("java", *JVM, "-ea")
    self_test = 'class Main { public static void main(String[] a) { System.out.print("{text}"); } }'
    install = "sudo apt install default-jdk-headless"
    failed_test = (
        # A failed assertion, or what the tests' own `main` throws.
        r"java\.lang\.AssertionError.*"
        r"|java\.lang\.(?:Runtime|IllegalState)?(?:Exception|Error).*(?=\n\tat \w+\.main\()"
    )
    ways_to_fail = WAYS_TO_FAIL
    meddling = (
        # A type, named or not, can stand in for the library's.
        r"\b(?:class|interface|enum|record)\b|\bnew [^;{\n]{1,200}\)\s*\{"
        r"|getClass|forName|getDeclared|MethodHandle|Runtime\b|Thread|Stack(?:Walker|Trace)"
        # An escape can spell any of these.
        r"|\bSystem\.(?!out\b)|File|Process|\\u"
    )
    grammar = "tree_sitter_java:language"
    nodes: ClassVar = {
        "header": "package_declaration",
        "import": "import_declaration",
        "function": "method_declaration",
        "class": "class_declaration",
        "type": "interface_declaration enum_declaration record_declaration",
        "variable": "field_declaration local_variable_declaration",
    }
    main = "main"
    rewrites: ClassVar = {r"\bSystem\.exit\(": "NAME.end("}
    libraries: ClassVar = {
        "org.javatuples": (
            "class Main { public static void main(String[] a) { org.javatuples.Unit.with(1); } }",
            "sudo apt install libjavatuples-java, or put its jar on CLASSPATH",
        )
    }
    errors: ClassVar = {
        "memory_limit": r"java\.lang\.OutOfMemoryError.*",
        "runtime_error": r"^Exception in thread .*",
    }

    def _locate(self) -> Toolchain:
        return java_toolchain()

    def program(self, code: str) -> Program:
        return self._built(code, *_layout(code, self.syntax))

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        source, main = _combined(code, task.tests or "", self.syntax)
        driver = proof.fill(_DRIVER, TESTS=main)
        return self._built(source + driver, "Main", proof.name)

    def _built(self, code: str, file: str, main: str) -> Program:
        source = f"{file}.java"
        build = ("java", *JVM, *self.toolchain.flags, *JAVAC, "-nowarn", "-d", ".", source)
        run = (*self.run, "-Xmx{memory}m", main)
        return Program({source: code}, run, build, ("*.class",))


def _layout(code: str, grammar: Grammar) -> tuple[str, str]:
    """The name that a program's file must have, and the full name of its class with `main`."""
    items = split(code, grammar)
    types = [item for item in items if item.kind in _TYPES]
    public = (item for item in types if re.search(r"\bpublic\b", item.code.partition("{")[0]))
    file = next(map(name_of, public), "Main")
    main = next((name_of(item) for item in types if "main" in item.methods), file)
    packages = (text_of(item.node.named_children[-1]) for item in items if item.kind == "header")
    # A name that Java allows can be too long for a file.
    return file[:60], ".".join([*packages, main])[:1000]


def _combined(code: str, tests: str, grammar: Grammar) -> tuple[str, str]:
    """The source, in which no class is public, and the name of the class that runs the tests."""
    solution = split(_MAIN.sub("void solutionMain(", code), grammar)
    items = split(tests if _MAIN.search(tests) else _in_main(tests, grammar), grammar)
    types = [item for item in solution if item.kind in _TYPES]
    runner = holder(items, {"main"})
    # Tests call a static method by its bare name, so they go into its class where they can.
    host = next((item for item in types if runner and item.names == runner.names), None)
    host = host or holder(types, set(_BARE_CALL.findall(tests)) - provided(items))
    if not (host or runner):
        host = holder(types, set(re.findall(r"\w+", tests)))
    loose = [item for item in items if item.kind in ("function", "variable")]
    inside = members(runner, grammar)[1] if runner else loose
    added = "".join(item.text for item in inside) + "\n"
    own = [item for item in items if item.kind in _TYPES and not (host and item is runner)]
    unimported = set(_UTILITY.findall(tests)) - set(_UTILITY.findall(code))
    parts = [
        # On the first line, so that the compiler's line numbers stay the solution's.
        *(item.code for item in items if item.kind == "import"),
        *(f"import java.util.{name};" for name in sorted(unimported)),
        *(_text(item, added if item is host else "") for item in solution),
        *(_text(item, "") + "\n" for item in own),
        "" if host or runner else f"\nclass ProctorTests {{\n{added}}}\n",
    ]
    main = host or runner
    return "".join(parts), name_of(main) if main else "ProctorTests"


def _in_main(tests: str, grammar: Grammar) -> str:
    outside, inside = definitions_and_statements(tests, grammar)
    return f"{outside}public static void main(String[] args) throws Throwable {{\n{inside}}}\n"


def _text(item: Parsed, added: str) -> str:
    if item.kind == "header":
        return ""
    before, code, after = item.text.rpartition(item.code)
    text = f"{before}{code.removesuffix('}').rstrip()}\n{added}}}{after}" if added else item.text
    opening = item.code.partition("{")[0]
    return text.replace(opening + "{", _PUBLIC.sub("", opening) + "{", 1)
