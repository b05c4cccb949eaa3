"""Bash. Tests run after the solution is sourced, and a command of theirs that fails ends them."""

from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

from tree_sitter import Node

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.syntax_tree import descendants, parse, text_of
from proctor._core.proof import Proof
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._languages.language import Language, Program

# `set -e` would also stop the solution's functions, which were not written for it.
_DRIVER = """\
"$BASH" -O extglob -n solution.sh && "$BASH" -O extglob -n tests.sh || exit
mapfile -t NAME_lines < tests.sh
source ./solution.sh
trap - EXIT
set +eu +o pipefail -E
NAME_in_tests() { [[ $BASHPID == "$$" && ${BASH_SOURCE[2]} == ./tests.sh ]]; }
NAME_end() { builtin echo TOKEN >&2; builtin exit "$1"; }
NAME_failed() {
    NAME_in_tests || return 0
    echo "Failed test: ${NAME_lines[$1 - 1]}" >&2
    NAME_end 1
}
exit() {
    local status=${1:-$?}
    if NAME_in_tests; then NAME_end "$status"; fi
    builtin exit "$status"
}
trap 'NAME_failed "$LINENO"' ERR
source ./tests.sh
NAME_end "$?"
"""
_BLOCKS = frozenset({"program", "compound_statement", "do_group"})


class Bash(Language):
    names = ("bash", "sh", "shell", "zsh")
    extension = ".sh"
    signs = r"(?m)^\s*\[\[? .* \]\]?|\$\(\w+ |^#!/.*sh$"
    run = ("bash", "{source}")
    self_test = "echo {text}"
    install = "sudo apt install bash bc"
    libraries: ClassVar = {"bc": ("bc <<< 1", "sudo apt install bc")}
    driver = _DRIVER
    empty_function = "{name}() { :; }"
    failed_test = r"^Failed test: (?P<test>.*)"
    grammar = "tree_sitter_bash:language"
    nodes: ClassVar = {
        "function": "function_definition",
        "variable": "variable_assignment declaration_command",
    }
    # A script's own arguments mean nothing to the tests that source it.
    patterns: ClassVar = {"demo": r"(?!function |[\w-]+ *\(\)).*\$\{?[#@1](?!:?-)"}
    errors: ClassVar = {"compile_error": r"^\S+\.sh: line \d+: (?:syntax error|unexpected EOF).*"}

    def with_tests(self, task: Task, code: str, proof: Proof) -> Program:
        tests = _as_assertions(task.tests or "", self.syntax)
        return super().with_tests(replace(task, tests=tests), code, proof)


def _as_assertions(tests: str, grammar: Grammar) -> str:
    """Bash lets `! check` and `[ a ] && [ b ]` fail unnoticed, and minds `command; [ $? = 1 ]`."""
    source = encode(tests)
    blocks = (node for node in descendants(parse(source, grammar)) if node.type in _BLOCKS)
    endings: dict[int, bytes] = {}
    for block in blocks:
        statements = [node for node in block.named_children if node.type != "comment"]
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            if following and _reads_status(following) and not _is_check(statement):
                endings[statement.end_byte] = b" && :"
            elif block.type != "compound_statement" and _fails_unnoticed(statement):
                endings[statement.end_byte] = b" || false"
    cuts = [0, *sorted(endings), len(source)]
    parts = (source[a:b] + endings.get(b, b"") for a, b in pairwise(cuts) if a < b)
    return decode(b"".join(parts))


def _is_check(node: Node) -> bool:
    return node.type == "test_command" or text_of(node).startswith("test ")


def _fails_unnoticed(node: Node) -> bool:
    if node.type == "list":
        last = node.children[-1]
        return node.children[1].type == "&&" and (_is_check(last) or _fails_unnoticed(last))
    return node.type == "negated_command"


def _reads_status(node: Node) -> bool:
    while node.type in ("list", "if_statement"):
        node = node.named_children[0]
    return "$?" in text_of(node) and node.type != "function_definition"
