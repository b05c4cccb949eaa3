"""SQL, on Python's own SQLite. A case's input builds the database, and the answer queries it."""

from typing import ClassVar

from proctor._core.task import Task
from proctor._harness import HARNESS
from proctor._languages.language import Language

_QUERY = (HARNESS / "sql" / "query.py").read_text(encoding="utf-8")


class Sql(Language):
    names = ("sql", "sqlite", "sqlite3")
    extension = ".sql"
    run = ("{python}", "-I", "-S", "-X", "utf8", "-c", _QUERY, "{source}")
    version_flag = "-cimport sqlite3; print('SQLite', sqlite3.sqlite_version)"
    self_test = "SELECT '{text}';"
    errors: ClassVar = {
        "harness_error": r"\AThe case's input .*",
        "compile_error": r"\AError: (?:.*syntax error|incomplete input|unrecognized token).*",
        "runtime_error": r"\AError: .*",
    }
    grammar = "tree_sitter_sql:language"
    # That grammar does not know all of SQLite's dialect, so replies are read by these.
    patterns: ClassVar = {"comment": r"--.*", "variable": r"(?i)(?!(?:select|with|values)\b)"}

    def takes(self, task: Task) -> bool:
        """A reply that only happens to hold SQL has no database to run on."""
        return not task.tests and bool(task.language or task.cases)
