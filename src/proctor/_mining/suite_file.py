"""The mined suite's file. Rows are added to its text, so that people's edits and comments stay."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._tasks import limits
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.values import Row, as_text, blaming, fields_of
from proctor._tasks.formats.yaml_file import yaml_rows
from proctor._tasks.load import rows_of
from proctor._tasks.native.documents import read_tests
from proctor._tasks.native.suite_folder import SuiteFolder

_START = """\
# Made by `proctor mine`, which adds new commits here and keeps your edits.
config:
  environment: project
tests:
"""
_TESTS = re.compile(
    r"(?mi)^[\"']?tests[\"']?:[ \t]*(\[\s*\])?(.*\n?)((?:(?:[ \t#-].*)?\n|[ \t#-].*)*)"
)
_PLAIN = re.compile(r"[A-Za-z.][\w./-]*(::[\w./-]+)*", re.ASCII)


class SuiteFile:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".yaml", ".yml", ".jsonl"):
            raise InputError(f"--out takes a .yaml or a .jsonl file, not {path}.")
        self.path, self.is_yaml = path, path.suffix.lower() != ".jsonl"
        self.existed = path.exists() and bool(read_text(path, limits.ROW_BYTES).strip())
        self.defaults: dict[str, Any] = {}
        self._overflow = None if self.is_yaml else path
        rows = []
        if self.is_yaml:
            [first, *more] = yaml_rows(path, self._text()) or [Row(str(path), None)]
            if more or not _TESTS.search(self._text()):
                raise InputError(
                    f"{path} is not a suite with a list of `tests`. Choose another --out."
                )
            document = read_tests(path, first, set(), SuiteFolder(path.parent))
            self.defaults, self._overflow = document.defaults, document.include
            rows += document.rows if isinstance(document.rows, list) else []
        rows += rows_of(self._overflow) if self._overflow and self._overflow.exists() else ()
        self.rows = []
        for row in rows:
            with blaming(row.place):
                self.rows.append(fields_of(row.value))

    def row_for(self, commit: str) -> Mapping[str, Any] | None:
        named = ((as_text(row.get("fix") or "").strip().lower(), row) for row in self.rows)
        return next((row for name, row in named if name and commit.startswith(name)), None)

    def add(self, row: Mapping[str, Any]) -> None:
        if not self._overflow:
            text = _with_row(self._text(), row)
            if len(text.encode()) < limits.YAML_BYTES - 1000:
                return self._save(text)
            self._overflow = self.path.with_suffix(".more.jsonl")
            self._overflow.touch()
            self._save(f"{self._text().rstrip()}\ninclude: {_scalar(self._overflow.name)}\n")
        self._overflow.parent.mkdir(parents=True, exist_ok=True)
        with self._overflow.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            file.write(b"\n" * (file.read(1) not in (b"", b"\n")) + f"{json.dumps(row)}\n".encode())
        return None

    def _text(self) -> str:
        text = read_text(self.path) if self.path.exists() else ""
        return text.replace("\r\n", "\n") if text.strip() else _START

    def _save(self, text: str) -> None:
        # What cannot be read back must not take the place of the user's file.
        yaml_rows(self.path, text)
        real = self.path.resolve()
        is_windows = real.exists() and b"\r\n" in real.read_bytes()
        real.parent.mkdir(parents=True, exist_ok=True)
        draft = real.with_name(f".{real.name}.part")
        draft.write_text(text, "utf-8", newline="\r\n" if is_windows else "\n")
        draft.replace(real)


def _with_row(text: str, row: Mapping[str, Any]) -> str:
    found = _TESTS.search(text)
    assert found
    if found[1]:
        return _with_row(text[: found.start(1)] + text[found.end(1) :], row)
    dash = re.search(r"(?m)^( *)- ", found[3])
    lines = [line for key, value in row.items() for line in _entry(key, value)]
    lines = [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
    item = "".join(f"{dash[1] if dash else '  '}{line}".rstrip() + "\n" for line in lines)
    return f"{text[: found.end()].rstrip(chr(10))}\n{item}{text[found.end() :]}"


def _entry(key: str, value: Any) -> list[str]:
    if key == "tags" or value == {}:
        return [f"{key}: " + (f"[{', '.join(map(_scalar, value))}]" if value else "{}")]
    if isinstance(value, list):
        return [f"{key}:", *(f"  - {_scalar(each)}" for each in value)]
    lines = value.split("\n")
    if len(lines) > 1 and value == value.strip() and all(map(str.isprintable, lines)):
        return [f"{key}: |-", *(f"  {line}" for line in lines)]
    return [f"{key}: {_scalar(value)}"]


def _scalar(text: str) -> str:
    """Quoted, unless every reader of YAML takes it for text."""
    is_word = text.lower() in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
    if _PLAIN.fullmatch(text) and not is_word and not re.match(r"\.(\d|inf|nan)", text.lower()):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)
