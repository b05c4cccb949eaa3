"""Making tasks from a repository's history."""
