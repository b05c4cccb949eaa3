"""Reading unified diffs: git's own, and a model's, whose numbers cannot be trusted."""

import base64
import codecs
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from proctor._answers.edits.kinds import EditError, FilePatch, Hunk, Tag

_NOTHING = "/dev/null"
_RANGE = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(
    r"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)|Binary files) (.*)"
)
# The form that OpenAI's models are trained to write.
_STARRED = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_ACTIONS: dict[str, Any] = {"Add": "add", "Update": "change", "Delete": "remove"}
_MOST_BINARY_BYTES = 16 << 20


def starts_patch(lines: Sequence[str], at: int) -> bool:
    line = lines[at]
    if line.startswith("--- "):
        return at + 1 < len(lines) and lines[at + 1].startswith("+++ ")
    return line.startswith("diff --git ") or bool(_STARRED.match(line))


class DiffReader:
    """Reads from the line `at`, and leaves `at` after what it read."""

    def __init__(self, lines: Sequence[str], at: int = 0, *, fenced: bool = False) -> None:
        # Within a fence all lines are the diff's, even those that lack their leading space.
        self._lines, self.at, self._fenced = lines, at, fenced

    def patches(self, name: str | None = None) -> list[FilePatch]:
        """All that are left. `name` is for hunks that come with no header."""
        found = []
        while self.at < len(self._lines):
            if starts_patch(self._lines, self.at):
                found.append(self.patch())
            elif self._line.startswith("@@") and found:
                raise EditError(f"A hunk has no file's header before it: {self._line:.200}")
            elif self._line.startswith("@@"):
                found.append(FilePatch(name, name, hunks=self._hunks()))
            else:
                self.at += 1
        return found

    def patch(self) -> FilePatch:
        if starred := _STARRED.match(self._line):
            return self._starred(*starred.groups())
        patch = self._git_header() if self._line.startswith("diff ") else FilePatch(None, None)
        if self._line.startswith("--- ") and starts_patch(self._lines, self.at):
            old, new = _path(self._take()[4:]), _path(self._take()[4:])
            if _NOTHING in (old, new):
                name = new if old == _NOTHING else old
                patch = FilePatch(name, name, "add" if old == _NOTHING else "remove")
            elif patch.action == "change":
                patch = FilePatch(old, new)
        if self._line == "GIT binary patch":
            return replace(patch, content=self._binary(patch))
        return replace(patch, hunks=self._hunks())

    @property
    def _line(self) -> str:
        return self._lines[self.at].rstrip() if self.at < len(self._lines) else ""

    def _take(self) -> str:
        line = self._line
        self.at += 1
        return line

    def _git_header(self) -> FilePatch:
        both = self._take().removeprefix("diff --git ")
        # Names may hold spaces, but only a rename has two that differ, and it repeats them.
        names = both.split() if both.count(" ") == 1 else [both[len(both) // 2 :]]
        patch = FilePatch(_path(names[0]), _path(names[-1]))
        said = {}
        while header := _GIT_HEADER.fullmatch(self._line):
            said[header[1]] = header[2]
            self.at += 1
        if {said.get("new file mode"), said.get("new mode")} & {"120000", "160000"}:
            raise EditError(f"{patch.new} would be a link or a submodule. Only files can be added.")
        for word, action in (("rename", "move"), ("copy", "copy")):
            if f"{word} from" in said and f"{word} to" in said:
                old, new = _path(said[f"{word} from"]), _path(said[f"{word} to"])
                return FilePatch(f"a/{old}", f"b/{new}", cast(Any, action))
        if "deleted file mode" in said:
            return replace(patch, action="remove")
        # Without --binary, git names a binary file and leaves its content out.
        is_new = "new file mode" in said and "Binary files" not in said
        return replace(patch, action="add") if is_new else patch

    def _starred(self, action: str, name: str) -> FilePatch:
        self.at += 1
        patch = FilePatch(name, name, _ACTIONS[action])
        if self._line.startswith("*** Move to: "):
            patch = replace(patch, new=self._take().partition(": ")[2], action="move")
        return replace(patch, hunks=self._hunks())

    def _binary(self, patch: FilePatch) -> bytes:
        self.at += 1
        is_whole, rows = self._take().startswith("literal "), []
        while row := self._take():
            rows.append(row)
        try:
            unpacker = zlib.decompressobj()
            packed = b"".join(base64.b85decode(row[1:]) for row in rows)
            content = unpacker.decompress(packed, _MOST_BINARY_BYTES)
            if is_whole and unpacker.eof:
                return content
        except (ValueError, zlib.error):
            pass
        raise EditError(
            f"The binary patch of {patch.new} must hold the whole file, of up to 16 MB."
        )

    def _hunks(self) -> tuple[Hunk, ...]:
        hunks: list[Hunk] = []
        while self.at < len(self._lines) and not starts_patch(self._lines, self.at):
            if self._line.startswith("@@"):
                hunk = self._hunk(self._take())
                # A header with nothing under it narrows the place of the next.
                outer = hunks.pop().anchors if hunks and not hunks[-1].lines else ()
                hunks.append(replace(hunk, anchors=outer + hunk.anchors))
            elif hunks and self._line == "*** End of File":
                hunks[-1], self.at = replace(hunks[-1], is_last=True), self.at + 1
            elif not self._line:
                self.at += 1
            elif not hunks and self._line[0] in " +-" and self._line != "--":
                hunks.append(self._hunk(""))
            else:
                break
        return tuple(hunk for hunk in hunks if hunk.lines)

    def _hunk(self, header: str) -> Hunk:
        numbers = _RANGE.match(header)
        body = self._body((int(numbers[2] or 1), int(numbers[3] or 1)) if numbers else None)
        lines: list[tuple[Tag, str]] = []
        final_break = None
        for line in body:
            if not line.startswith("\\ No newline"):
                is_tagged = line.startswith((" ", "+", "-"))
                lines.append((cast(Tag, line[0]), line[1:]) if is_tagged else (" ", line))
            elif lines:
                final_break = lines[-1][0] == "-" and final_break is None
        start = numbers and max(0, int(numbers[1]) - (numbers[2] != "0"))
        anchor = re.sub(r"^@@(?:[-+\d,. ]*@@)?|@@$", "", header).strip()
        return Hunk(tuple(lines), start, (anchor,) if anchor else (), final_break)

    def _body(self, counts: tuple[int, int] | None) -> Sequence[str]:
        first, old, new = self.at, 0, 0
        while self._in_hunk(is_counted=counts is not None and old >= counts[0]):
            tag = self._lines[self.at][:1]
            old, new = old + (tag not in ("+", "\\")), new + (tag not in ("-", "\\"))
            self.at += 1
        body = list(self._lines[first : self.at])
        while body and not body[-1].strip() and (old, new) != counts:
            body.pop()
            old, new = old - 1, new - 1
        return body

    def _in_hunk(self, is_counted: bool) -> bool:
        if self.at >= len(self._lines) or self._line.startswith(("@@", "*** ", "diff --git ")):
            return False
        line, following = self._lines[self.at], "".join(self._lines[self.at + 1 : self.at + 2])
        # A removed `-- a` and an added `++ b` look like a header.
        if starts_patch(self._lines, self.at):
            return not (is_counted or re.search(r"/|\.\w|file$", line))
        # A mail's signature or a list may follow, whose dashes remove nothing.
        if line == "-- " and is_counted:
            return False
        if not (line or self._fenced):
            return not re.match(r"[-+] \S|---$", following)
        return self._fenced or line[:1] in (" ", "+", "-", "\\", "\r")


def _path(text: str) -> str:
    """Without a date after it, or git's quotes around it."""
    text = re.split(r"\t| +\d{4}-\d\d-\d\d ", text.strip()[:2000])[0]
    if not re.fullmatch(r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*"', text):
        return text
    return codecs.escape_decode(text[1:-1].encode(errors="replace"))[0].decode(errors="replace")
