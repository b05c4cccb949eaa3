"""How large a task's files may be. docs/guides/projects.md states it."""

MOST_FILES, MOST_BYTES = 30_000, 256 << 20


def check_size(count: int, size: int) -> None:
    if count > MOST_FILES:
        raise ValueError(f"there are more files than the limit of {MOST_FILES:,}")
    if size > MOST_BYTES:
        raise ValueError(f"the files take more than the limit of {MOST_BYTES >> 20} MB")
