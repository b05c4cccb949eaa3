"""Rust keeps unit tests in the source, where an answer could rewrite them."""

import re

from proctor._answers.code.syntax_tree import parse, text_of
from proctor._core.files import Changes, Files, mode_of, with_mode
from proctor._languages.rust import Rust

_TEST = re.compile(rb"#\[(?:\w+::)?test\b[^{]{0,500}?\bfn (\w+)")


def with_own_tests(changes: Changes, files: Files, reference: Changes) -> Changes:
    """With each test module as the task has it, unless the reference has to change it too."""
    restored = {}
    for path, new in changes.items():
        if path.endswith(".rs") and new and b"cfg(test)" in (old := files.get(path, b"")):
            theirs = _modules(reference.get(path) or old)
            own = {name: text for name, text in _modules(old).items() if theirs.get(name) == text}
            source, given = bytes(new), _modules(new)
            for name, text in own.items():
                source = (
                    source.replace(given[name], text) if name in given else source + b"\n" + text
                )
            restored[path] = with_mode(source, mode_of(new))
    return {**changes, **restored}


def inline_test_names(files: Files) -> list[str]:
    sources = (content for path, content in files.items() if path.endswith(".rs"))
    return sorted({name.decode() for source in sources for name in _TEST.findall(source)})


def _modules(source: bytes) -> dict[str, bytes]:
    found = {}
    for node in parse(source, Rust().syntax).named_children:
        mark, name = node.prev_named_sibling, node.child_by_field_name("name")
        if node.type == "mod_item" and name and mark and text_of(mark) == "#[cfg(test)]":
            found[text_of(name)] = source[mark.start_byte : node.end_byte]
    return found
