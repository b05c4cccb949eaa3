"""The edits that an answer can hold. Their paths are as the answer wrote them."""

from dataclasses import dataclass
from typing import Literal, Protocol

Tag = Literal[" ", "-", "+"]


class EditError(Exception):
    """The answer does not apply. The message tells its author what to mend."""


class NoEditError(EditError):
    pass


class Rules(Protocol):
    def is_answers(self, path: str) -> bool:
        """Whether a change to this file is judged."""

    def is_hidden(self, path: str) -> bool: ...


@dataclass(frozen=True)
class Listing:
    """A code block that may be a whole file, and may be an example."""

    label: str
    text: str
    # What stands alone above it, or after its fence.
    name: str | None = None
    # What its first comment names.
    comment: str | None = None
    # The paths in the sentence before it.
    mentions: tuple[str, ...] = ()
    # Whether that sentence speaks of trying something out.
    is_example: bool = False
    # It is a whole reply with no fence, which is more often prose than code.
    is_bare: bool = False


@dataclass(frozen=True)
class Replacement:
    name: str | None
    # The lines between the outer markers, and those of them that could be the divider.
    lines: tuple[str, ...]
    dividers: tuple[int, ...]


@dataclass(frozen=True)
class Hunk:
    lines: tuple[tuple[Tag, str], ...]
    # How many lines it says come before it.
    start: int | None = None
    # What follows each `@@`: lines that come before it, such as its class's and its method's.
    anchors: tuple[str, ...] = ()
    # Whether the file then ends with a line break, if the hunk says.
    final_break: bool | None = None
    # It says that it ends the file.
    is_last: bool = False


@dataclass(frozen=True)
class FilePatch:
    # None where the diff does not say.
    old: str | None
    new: str | None
    action: Literal["change", "add", "remove", "move", "copy"] = "change"
    hunks: tuple[Hunk, ...] = ()
    # A binary file's new content.
    content: bytes | None = None


@dataclass(frozen=True)
class Order:
    """A line that says to delete or rename a file. It may only announce another edit."""

    old: str
    new: str | None


Edit = Listing | Replacement | FilePatch | Order
