"""Finding the edits in an answer, in order."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate

from proctor._answers.edits import names
from proctor._answers.edits.kinds import Edit, EditError, Listing, Replacement
from proctor._answers.edits.unified import DiffReader, starts_patch
from proctor._answers.literals import Literals

_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,})([^`]*)")
# As in "Here is `cart.py`: ```python".
_LATE_FENCE = re.compile(r"(.*[^`\s]) ?(`{3,}[\w+#-]*)\s*")
_SEARCH = re.compile(r"([ \t]*)(?:<{5,9}|-{7}) ?SEARCH>?\s*")
_DIVIDER = re.compile(r"[ \t]*={5,9}\s*")
_REPLACE = re.compile(r"[ \t]*(?:>{5,9}|\+{7}) ?REPLACE\s*")
_DIFFS = ("diff", "patch", "udiff")
_DOCUMENTS = ("md", "markdown", "mdx", "rst")


def read_edits(answer: str, known: Collection[str]) -> list[Edit]:
    """`known` are the project's paths, which need not look like paths."""
    return _Reader(answer, known).read()


class _Reader:
    def __init__(self, answer: str, known: Collection[str]) -> None:
        self._lines, self._known, self._at = answer.split("\n"), known, 0
        self._offsets = list(accumulate((len(line) + 1 for line in self._lines), initial=0))
        self._literals = Literals(answer)
        self._edits: list[Edit] = []
        # The lines that are not blank, since the last block.
        self._prose: list[str] = []
        # The file of the last edit, which the next need not name again.
        self._current: str | None = None

    def read(self) -> list[Edit]:
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if _SEARCH.fullmatch(line):
                self._replacement(self._named_above())
            elif starts_patch(self._lines, self._at):
                reader = DiffReader(self._lines, self._at)
                self._edits.append(reader.patch())
                self._at = reader.at
            elif fence := _FENCE.fullmatch(line) or self._late_fence(line):
                self._block(*fence.groups())
            else:
                self._edits += filter(None, [names.order_in(line)])
                self._prose += [line] if line.strip() else []
                self._at += 1
        return self._edits

    def _late_fence(self, line: str) -> re.Match[str] | None:
        if "```" not in line or len(line) > 1000 or not (found := _LATE_FENCE.fullmatch(line)):
            return None
        if "```" in found[1]:
            return None
        self._prose.append(found[1])
        return _FENCE.fullmatch(found[2])

    def _named_above(self) -> str | None:
        """A heading may have a sentence between it and the block."""
        for distance, line in enumerate(reversed(self._prose[-3:])):
            name = names.name_alone(line, self._known)
            if name and (not distance or line.lstrip().startswith(("#", "**"))):
                return name
        return None

    def _mentions(self) -> tuple[str, ...]:
        return names.mentions(self._prose[-1], self._known) if self._prose else ()

    def _block(self, margin: str, fence: str, info: str) -> None:
        label, name = names.read_info(info)
        name = name or self._named_above()
        self._at += 1
        head = [line.removeprefix(margin) for line in self._lines[self._at : self._at + 4]]
        while head and not head[0].strip():
            head.pop(0)
        # A whole file may hold the markers too, further down.
        if any(map(_SEARCH.fullmatch, head[:2])) and not head[0].startswith(fence):
            self._replacements(name, fence)
        elif _is_diff(label, head) and not (name or "").endswith((".diff", ".patch")):
            self._diff(name, self._body(margin, fence, "diff"))
        else:
            kind = "md" if label in _DOCUMENTS or _suffix(name) in _DOCUMENTS else "code"
            if self._listing(label, name, self._body(margin, fence, kind)):
                return
        self._prose = []

    def _listing(self, label: str, name: str | None, body: list[str]) -> bool:
        """Whether the block holds only a path, and so names the next one."""
        first = body[0].strip() if body else ""
        if first in self._known or (
            len(body) == 1 and not name and names.name_alone(first) == first
        ):
            if len(body) == 1:
                self._prose = body
                return True
            name, body = first, body[1:]
        comment = names.name_in_comment(body[0]) if body else None
        text = "".join(f"{line}\n" for line in body)
        self._edits.append(Listing(label, text, name, comment, self._mentions()))
        return False

    def _diff(self, name: str | None, body: list[str]) -> None:
        if not any(line.startswith("@@") or starts_patch(body, n) for n, line in enumerate(body)):
            # Such a block mostly explains a change that the answer has made elsewhere.
            if self._edits and not name:
                return
            body = ["@@", *body]
        name = name or self._mentioned()
        self._edits += DiffReader(body, fenced=True).patches(name)

    def _mentioned(self) -> str | None:
        found = [name for name in self._mentions() if name in self._known]
        return found[0] if len(found) == 1 else None

    def _replacements(self, name: str | None, fence: str) -> None:
        """Those of one code block."""
        while self._at < len(self._lines):
            line = self._lines[self._at]
            if _SEARCH.fullmatch(line):
                self._replacement(name)
                continue
            if line.lstrip().startswith(fence):
                # With a label it opens the next block.
                self._at += not line.strip().strip(fence[0])
                return
            name = names.name_in_comment(line) or names.name_alone(line, self._known) or name
            self._at += 1

    def _replacement(self, name: str | None) -> None:
        self._current = name = name or self._mentioned() or self._current
        opening = self._lines[self._at]
        margin = opening[: len(opening) - len(opening.lstrip())]
        start = end = self._at + 1
        while end < len(self._lines) and not any(
            marker.fullmatch(self._lines[end]) for marker in (_REPLACE, _SEARCH)
        ):
            end += 1
        lines = [line.removeprefix(margin) for line in self._lines[start:end]]
        dividers = [n for n, line in enumerate(lines) if _DIVIDER.fullmatch(line)]
        is_closed = end < len(self._lines) and _REPLACE.fullmatch(self._lines[end])
        if not is_closed and len(dividers) > 1:
            # A second divider stands in for the closing marker.
            end, lines, dividers = start + dividers[1], lines[: dividers[1]], dividers[:1]
        elif not (is_closed and dividers):
            lacking = ">>>>>>> REPLACE" if dividers else "======="
            where = f" for {name}" if name else ""
            raise EditError(f"A SEARCH block{where} lacks its line {lacking}")
        self._edits.append(Replacement(name, tuple(lines), tuple(dividers)))
        self._at, self._prose = end + 1, []

    def _body(self, margin: str, fence: str, kind: str) -> list[str]:
        """A block's lines. A fence in a string, in a document or in a diff's context is one."""
        start, depth = self._at, 0
        end = self._at = len(self._lines)
        for at in range(start, end):
            line = self._lines[at]
            found = _FENCE.fullmatch(line)
            stop = self._offsets[at] + (0 if found else len(line))
            is_text = kind == "code" and self._literals.open_after(self._offsets[at], stop)
            if is_text or not found or not found[2].startswith(fence):
                continue
            if len(found[1]) > len(margin) + (0 if kind == "diff" else 1):
                continue
            if kind == "md" and not depth and self._opens_inner(at, start, found[3], fence):
                depth = 1
            elif depth:
                depth = 0
            else:
                # With a label it opens the next block.
                end, self._at = at, at + (not found[3].strip())
                break
        return [line.removeprefix(margin) for line in self._lines[start:end]]

    def _opens_inner(self, at: int, start: int, info: str, fence: str) -> bool:
        if info.strip() or len(fence) > 3:
            return bool(info.strip())
        before, after = self._lines[at - 1].strip(), "".join(self._lines[at + 1 : at + 2]).strip()
        is_set_off = at > start and (not before or before.endswith(":") or before.startswith("#"))
        return is_set_off and bool(after) and not names.name_alone(after, self._known)


def _is_diff(label: str, head: Sequence[str]) -> bool:
    if label in _DIFFS:
        return True
    return bool(head) and (head[0].startswith(("@@ ", "*** Begin Patch")) or starts_patch(head, 0))


def _suffix(name: str | None) -> str:
    return (name or "").rpartition(".")[2].lower()
