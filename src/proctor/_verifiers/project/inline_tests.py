"""Rust keeps unit tests in the source, where an answer could rewrite them."""

import re
from collections.abc import Mapping

from proctor._answers.code.syntax_tree import parse, text_of
from proctor._core.files import Changes, Files, mode_of, with_mode
from proctor._languages.rust import Rust

# By path and then by name: each test module, and each test that lies outside one.
InlineTests = Mapping[str, Mapping[str, bytes]]

_TEST = re.compile(rb"#\[(?:\w+::)?test\b[^{]{0,500}?\bfn (\w+)")
_MARK = re.compile(rb"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)")


def with_own_tests(changes: Changes, files: Files, reference: Changes) -> Changes:
    """With each test as the task has it, unless the reference has to change it too."""
    own = {}
    for path in (path for path in changes if path.endswith(".rs") and path in files):
        old, theirs = _tests_in(files[path]), _tests_in(reference.get(path) or files[path])
        own[path] = {name: text for name, text in old.items() if theirs.get(name) == text}
    return with_tests(changes, files, own)


def changed_tests(changes: Changes, files: Files) -> InlineTests:
    """Those that are new or different, in files that were there before."""
    found = {}
    for path, new in changes.items():
        if path.endswith(".rs") and new and path in files:
            old = _tests_in(files[path])
            found[path] = {k: text for k, text in _tests_in(new).items() if old.get(k) != text}
    return {path: tests for path, tests in found.items() if tests}


def with_tests(changes: Changes, files: Files, tests: InlineTests) -> Changes:
    """Each takes the place of its namesake, or else goes at the end of its file."""
    laid = dict(changes)
    for path, own in tests.items():
        if own and (content := changes.get(path, files[path])):
            source, given = bytes(content), _tests_in(content)
            for name, text in own.items():
                is_there = name in given
                source = source.replace(given[name], text) if is_there else source + b"\n" + text
            laid[path] = with_mode(source, mode_of(content))
    return laid


def inline_test_names(files: Files) -> list[str]:
    sources = (content for path, content in files.items() if path.endswith(".rs"))
    return sorted({name.decode() for source in sources for name in _TEST.findall(source)})


def _tests_in(source: bytes) -> dict[str, bytes]:
    found, start = {}, None
    for node in parse(source, Rust().syntax).named_children if _MARK.search(source) else ():
        if node.type == "attribute_item":
            start = node.start_byte if start is None else start
        elif start is not None and not node.type.endswith("comment"):
            name = node.child_by_field_name("name")
            is_marked = _MARK.search(source, start, node.start_byte)
            if name and is_marked and node.type in ("mod_item", "function_item"):
                found[f"{node.type} {text_of(name)}"] = source[start : node.end_byte]
            start = None
    return found
