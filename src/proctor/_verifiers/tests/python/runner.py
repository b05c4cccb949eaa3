"""Which runner the tests' author would use."""

import ast

from proctor._verifiers.tests.python.syntax import Function, nodes_of, statements, words

# What a test's one parameter is called when it is the function under test, and not a fixture.
_CANDIDATES = {"candidate", "f", "fn", "func", "function", "solution"}


def with_calls(source: str, entry_point: str | None) -> str:
    """Benchmarks define `check(candidate)`, and leave it to their harness to call."""
    body = statements(source)
    fixtures = {node.name for node in body if isinstance(node, Function)}
    candidates = {*_CANDIDATES, entry_point} - fixtures
    for function in _uncalled(source):
        parameters = [parameter.arg for parameter in function.args.args]
        is_check = function.name == "check" and not function.decorator_list
        takes_it = len(parameters) == 1 and (is_check or parameters[0] in candidates)
        if is_check and not parameters:
            source += "\ncheck()\n"
        elif entry_point and takes_it and not function.decorator_list:
            source += f"\n{function.name}({entry_point})\n"
    return source


def runner_of(source: str) -> str:
    body = statements(source)
    classes = [node for node in body if isinstance(node, ast.ClassDef)]
    cases: set[str] = set()
    for node in classes:
        bases = {word for base in node.bases for word in words(ast.unparse(base))}
        if any(base.endswith("TestCase") or base in cases for base in bases):
            cases.add(node.name)
    has_functions = any(function.name != "check" for function in _uncalled(source))
    has_classes = any(
        n.name.startswith("Test") and n.name not in cases and _tests_in(n) for n in classes
    )
    if has_functions or has_classes or (cases and "pytest" in words(source)):
        return "pytest"
    # Syntax that is newer than this interpreter's is left to the tests' own.
    if not body and ("def test" in source or "TestCase" in source):
        return "pytest"
    return "unittest" if cases else "script"


def asserts_as_main(source: str) -> bool:
    """Such a block only starts the runner, unless it has assertions of its own."""
    guards = (n for n in statements(source) if isinstance(n, ast.If))
    return any(isinstance(node, ast.Assert) for guard in guards for node in ast.walk(guard))


def _tests_in(node: ast.ClassDef) -> bool:
    inner = (each for each in ast.walk(node) if isinstance(each, Function))
    return any(each.name.startswith("test") for each in inner)


def _uncalled(source: str) -> list[Function]:
    """A call inside `try` does not count, as a home-made runner may only print its failures."""
    functions = (node for node in statements(source) if isinstance(node, Function))
    tests = [f for f in functions if f.name == "check" or f.name.startswith("test")]
    if all(source.count(test.name) == 1 for test in tests):
        return tests
    nodes = nodes_of(source)
    unheard = {inner for node in nodes if _swallows(node) for inner in ast.walk(node)}
    used = {node.id for node in nodes if isinstance(node, ast.Name) and node not in unheard}
    return [test for test in tests if test.name not in used]


def _swallows(node: ast.AST) -> bool:
    match node:
        case ast.Try(body=[ast.Expr(ast.Call(ast.Name(), [], [])), *_], handlers=[_, *_]):
            return True
        case ast.For(body=body):
            return any(map(_swallows, body))
    return False
