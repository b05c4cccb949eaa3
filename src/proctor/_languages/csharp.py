"""C#, with Mono. Tests are a part of the solution's class, so they reach its private methods."""

import re
from dataclasses import replace
from typing import ClassVar

from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._languages.language import WAYS_TO_FAIL, Language, Program

_DRIVER = """
static class NAME {
    public static void Exit(int status) { Console.Error.Write("TOKEN"); Environment.Exit(status); }
    public static void Assert(bool holds, string why = "", [CallerLineNumber] int line = 0) {
        if (holds) return;
        var test = System.IO.File.ReadAllLines("tests.cs")[line - 1].Replace("NAME.", "");
        Console.Error.Write("\\nFailed test: " + test);
        Environment.Exit(1);
    }
    static void Main(string[] args) {
        var main = typeof(NAME).Assembly.GetTypes().SelectMany(type => type.GetRuntimeMethods())
            .First(method => method.Name == "NAME_main");
        var end = main.Invoke(null, main.GetParameters().Select(_ => (object)args).ToArray());
        (end as Task)?.Wait();
        Exit(end as int? ?? (end as Task<int>)?.Result ?? 0);
    }
}
"""
_USINGS = """System System.Collections.Generic System.Diagnostics System.Linq System.Numerics
    System.Reflection System.Runtime.CompilerServices System.Text System.Threading.Tasks"""
_CLASS = re.compile(r"(?m)^([ \t]*+(?:(?:public|internal|static|sealed|abstract) +)*)class (\w+)")
_STATIC_METHOD = re.compile(r"\bstatic [^=;{\n]{1,200}? (\w+)(?:<[\w, ]+>)? *\(")
_USING = re.compile(r"(?m)^using [\w. =]+;")


class CSharp(Language):
    names = ("csharp", "cs", "c#")
    extension = ".cs"
    signs = r"\bDebug\.Assert\(|\busing System\b|\bConsole\.Write|\bvoid Main\("
    compile = ("mcs", "-warn:0", "-unsafe", "-r:System.Numerics", "-out:main.exe", "{source}")
    run = ("mono", "main.exe")
    paths = ("/etc/mono",)
    env: ClassVar = {"MONO_DISABLE_SHARED_AREA": "1", "MONO_CRASH_NOFILE": "1"}
    self_test = 'class P { static void Main() { System.Console.Write("{text}"); } }'
    install = "sudo apt install mono-mcs libmono-system-numerics4.0-cil"
    # A failed Debug.Assert would only print.
    rewrites: ClassVar = {
        r"(?:System\.Diagnostics\.)?\b(?:Debug|Trace)\.Assert\(": "NAME.Assert(",
        r"(?:System\.)?\bEnvironment\.Exit\(": "NAME.Exit(",
        r"(?<![.\w])Main\s*\(": "NAME_main(",
    }
    failed_test = r"^Failed test: (?P<test>.*)|System\.Exception: .*"
    errors: ClassVar = {
        "memory_limit": r"OutOfMemoryException",
        "runtime_error": r"(?<=---> )[\w.]+: .*|^[\w.]+(?<!Invocation)Exception: .*",
    }
    ways_to_fail = WAYS_TO_FAIL
    meddling = r"\b(?:unsafe|extern|typeof)\b|GetType|Assembly|Environment|\\[uU]"
    grammar = "tree_sitter_c_sharp:language"
    nodes: ClassVar = {
        "import": "using_directive",
        "function": "method_declaration local_function_statement",
        "class": "class_declaration",
        "type": """namespace_declaration struct_declaration interface_declaration enum_declaration
            record_declaration delegate_declaration""",
        "variable": "field_declaration",
        "wrapper": "global_statement",
    }
    main = "Main"

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        spaces = [*_USINGS.split(), *re.findall(r"(?m)^namespace ([\w.]+)", code)]
        usings = "".join(
            [*(f"using {space};" for space in spaces), *_USING.findall(task.tests or "")]
        )
        tests = _USING.sub("", task.tests or "")
        if f"{proof.name}_main" not in tests:
            tests = f"static void {proof.name}_main() {{ {tests}\n}}"
        if not _CLASS.search(tests):
            tests = _in_host(tests, code)
        sources = {
            "main.cs": _CLASS.sub(r"\1partial class \2", code),
            "tests.cs": usings + _CLASS.sub(r"\1partial class \2", tests) + proof.fill(_DRIVER),
        }
        build = (*self.program(code).compile, "tests.cs", f"-main:{proof.name}")
        return replace(self.program(code), sources=sources, compile=build)


def _in_host(members: str, code: str) -> str:
    """In the outer class with a static method that they call by its bare name."""
    called, (before, *parts) = set(re.findall(r"(?<![\w.])(\w+)\(", members)), _CLASS.split(code)
    host, margin = "", 999
    for head, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if (indent := len(head) - len(head.lstrip())) <= margin:
            host, margin = f"partial class {name} {{ ", indent
        if called & set(_STATIC_METHOD.findall(body)):
            space = re.search(r"(?m)^namespace [\w.]+", before)
            return f"{space[0]} {{ {host}{members}\n}} }}" if space else f"{host}{members}\n}}"
    return f"class ProctorTests {{ {members}\n}}"
