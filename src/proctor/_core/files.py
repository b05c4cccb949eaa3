"""Files in memory. Plain `bytes` are an executable file, as a suite's own text states no mode."""

from collections.abc import Mapping

Files = Mapping[str, bytes]
# None removes a file.
Changes = Mapping[str, bytes | None]

# As git writes them.
PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000


class Plain(bytes):
    """A file that cannot be executed."""


class Link(bytes):
    """A symbolic link's target."""


def mode_of(content: bytes) -> int:
    return (
        LINK if isinstance(content, Link) else PLAIN if isinstance(content, Plain) else EXECUTABLE
    )


def with_mode(content: bytes, mode: int) -> bytes:
    return Link(content) if mode == LINK else Plain(content) if mode == PLAIN else bytes(content)


def changes_between(before: Files, after: Files) -> dict[str, bytes | None]:
    changed = {
        path: new
        for path, new in after.items()
        if (old := before.get(path)) is not new and (old != new or type(old) is not type(new))
    }
    return {**dict.fromkeys(before.keys() - after.keys()), **changed}


def with_changes(files: Files, changes: Changes) -> dict[str, bytes]:
    return {path: content for path, content in {**files, **changes}.items() if content is not None}
