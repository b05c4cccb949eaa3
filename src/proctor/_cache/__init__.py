"""The user's cache: what Proctor can download, build or work out again."""
