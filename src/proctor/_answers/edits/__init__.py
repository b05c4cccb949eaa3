"""An answer's edits to a project's files: whole files, search-and-replace blocks and diffs."""

from proctor._answers.edits.applying import apply
from proctor._answers.edits.diff import diff_of
from proctor._answers.edits.kinds import EditError, NoEditError, Rules

__all__ = ["EditError", "NoEditError", "Rules", "apply", "diff_of"]
