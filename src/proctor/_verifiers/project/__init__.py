"""A project's own tests, on an answer's edits."""
