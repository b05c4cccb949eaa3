"""A task's files: in its own record, in a blob, or in a git commit."""
