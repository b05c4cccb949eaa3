"""Finding the answer in a reply. The grades of whole replies are in test_test_forms.py."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from language_grading import CLASSES, evaluator, fenced

from proctor._answers.code import outline
from proctor._answers.code.syntax import split
from proctor._core.task import Task

ADD = "function add(a, b) {\n  return a + b;\n}"


def extract(language, reply, **fields):
    candidate = evaluator(language).extract(Task("task", "prompt", language, **fields), reply)
    return candidate and candidate.code


def solution(reply, language="javascript", **fields):
    return extract(language, reply, **{"tests": "add(1, 2)", **fields})


def js(code):
    return fenced("js", code)


@pytest.mark.parametrize(
    "reply",
    [
        js(ADD),
        fenced("", ADD),
        f"The function:\n\n{ADD}\n\nIt adds (as you asked).",
        f"<think>\n{js('function add() { return 0; }')}</think>\n{js(ADD)}",
        js("function add() { return 0; }") + "That is wrong. Fixed:\n" + js(ADD),
        js(ADD) + "Use it like this:\n" + js("const sum = add(1, 2);\nconsole.log(sum);"),
        js(ADD) + "It prints:\n" + fenced("", "3"),
        js(ADD) + "The signature is:\n" + js("function add(a, b) {\n  // ...\n}"),
        fenced("bash", "npm install") + js(ADD),
        js(f"{ADD}\nconst sum = add(1, 2);\nconsole.log(sum);"),
        js(f"{ADD}\nfunction demo() {{ console.log(add(1, 2)); }}\ndemo();"),
        js(ADD).replace("\n", "\r\n"),
        f"```js\n{ADD}",
        f"```js\n{ADD}\nfunction main() {{\n  console.log(add(1, 2));",
    ],
)
def test_the_final_answer_is_found(reply):
    assert solution(reply) == ADD + "\n"


def test_set_up_code_stays():
    code = (
        "const table = [];\nfor (let i = 0; i < 9; i++) table.push(i);\n"
        "function add(a, b) { return table[a + b]; }\nadd.cache = {};\nmodule.exports = { add };\n"
    )
    assert solution(js(code + "console.log(add(1, 2));")) == code


def test_a_demo_variable_goes_even_if_a_local_has_its_name():
    code = "function add(a, b) { const sum = a + b; return sum; }\n"
    assert solution(js(code + "const sum = add(1, 2);")) == code


def test_helpers_and_imports_come_from_other_blocks():
    blocks = ("#include <stdlib.h>", "int one(void) { return abs(-1); }", "int add() { one(); }")
    reply = "\nThen:\n".join(fenced("c", block) for block in blocks)
    assert solution(reply, "c") == "\n".join(blocks) + "\n"


@pytest.mark.parametrize("body", ["  return a + b;", "  return a + b;\n}"])
@pytest.mark.parametrize("wrap", [js, str])
def test_a_body_continues_the_starter(body, wrap):
    code = solution(wrap(body), starter="function add(a, b) {\n", entry_point="add")
    assert code.split() == ADD.split()


def test_the_starters_helpers_and_imports_are_kept_unless_the_reply_has_its_own():
    starter = "use std::collections::HashMap;\nfn one() -> i32 { 1 }\nfn add() -> i32 {\n"
    fields = {"starter": starter, "closing": "}", "entry_point": "add"}
    answer = "fn add() -> i32 { one() }\n"
    assert solution(fenced("rust", answer), "rust", **fields).endswith("{ 1 }\n" + answer)
    own = "use std::collections::{HashMap, HashSet};\nfn one() -> i32 { 2 }\n" + answer
    assert solution(fenced("rust", own), "rust", **fields) == own


def test_go_loses_only_the_imports_that_its_demo_used():
    code = (
        'package main\nimport (\n"fmt"\n"sort"\n)\n'
        "func add() int { return 1 }\nfunc main() { fmt.Println(add()) }"
    )
    found = solution(fenced("go", code), "go")
    assert '"sort"' in found
    assert "fmt" not in found


@pytest.mark.parametrize(
    "mistake",
    [
        "function sum(a, b) { return a + b; }\n",
        "function add(a, b) { return a + b;\n",
        ADD + "\n}\n",
    ],
)
def test_a_mistake_is_not_repaired(mistake):
    assert solution(js(mistake), starter="function add(a, b) {\n", entry_point="add") == mistake


def test_a_program_is_not_mistaken_for_its_explanation():
    program = f"{ADD}\nconsole.log(add(1, 2));\n"
    reply = js(program) + js("console.log(add(1, 2));") + js("console.log(add(5, 6));")
    assert extract("javascript", reply) == program


def test_a_script_is_not_mistaken_for_the_way_to_start_it():
    reply = fenced("bash", "echo hi") + fenced("bash", "chmod +x hi.sh\n./hi.sh")
    assert extract("bash", reply) == "echo hi\n"


def test_right_code_that_the_grammar_cannot_parse_is_kept_whole():
    code = "add() {\n  n=$#\n  for ((i=1; i<${#1}; i++)); do\n    echo $((2.0 * $1))\n  done\n}\n"
    assert any(item.broken for item in split(code, evaluator("bash").language.syntax))
    reply = fenced("bash", code + "add 1 2") + fenced("bash", "add 3 4")
    assert solution(reply, "bash", starter="add() {\n", entry_point="add") == code


FRAGMENTS = st.sampled_from(
    [
        *("{", "}", "(", ")", ";", "\n", " ", '"', "//", "/*", "é", "\0", "\ud800", "```", "add"),
        *("class A", "func add()", "fn add()", "function add()", "int add()", "void main()"),
        *("def add", "end", "sub add", "<?php ", "add <- function()", "#", "'", "$x = "),
        *("import ", "package p", "#include <x>", "use a::b", "template<>", "export ", "#[test]"),
    ]
)
JUNK = st.lists(FRAGMENTS, max_size=30).map("".join)


@pytest.mark.parametrize("language", CLASSES)
@settings(max_examples=80)
@given(JUNK, st.sampled_from([None, "add(1)"]), st.sampled_from(["", "int add() {\n"]))
def test_any_text_is_extracted_alike_each_time_with_nothing_garbled(language, text, tests, starter):
    code = extract(language, fenced(language, text), tests=tests, starter=starter)
    # Whatever it adds comes from the task, or is its language's own frame.
    known = set(text + starter)
    assert code is None or {char for char in code if not char.isascii()} <= known | {"\ufffd"}
    assert code == extract(language, fenced(language, text), tests=tests, starter=starter)


@pytest.mark.parametrize("language", CLASSES)
@settings(max_examples=50)
@given(JUNK.filter(lambda text: "\ud800" not in text and text.strip()))
def test_items_add_up_to_their_source(language, text):
    grammar = evaluator(language).language.syntax
    items = (split if grammar.loader else outline.split)(text, grammar)
    assert "".join(item.text for item in items) == text


def test_junk_that_would_take_quadratic_time_is_handed_to_the_compiler_whole():
    junk = "x " + "/* " * 30_000 + "y\n"
    assert solution(fenced("go", junk.strip()), "go") == junk
