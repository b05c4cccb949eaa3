"""Finding the edits in an answer, in order."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from proctor._answers.edits import names
from proctor._answers.edits.kinds import Edit, EditError, Listing, Replacement
from proctor._answers.edits.unified import DiffReader, starts_patch
from proctor._answers.fences import REPLACE, SEARCH, Fences, Opening

_DIVIDER = re.compile(r"[ \t]*={5,9}\s*")
_DIFFS = ("diff", "patch", "udiff")
_DOCUMENTS = ("md", "markdown", "mdx", "rst")
_HEREDOC = re.compile(r"<<-? ?['\"\\]?(\w+)")
_PATCHING = re.compile(r"(?:cd \S+ && )?(?:apply_?patch|git apply|patch)\b")
_WRITING = re.compile(r"cat\b[^>|]*> ?['\"]?([^\s'\">]+)")


def read_edits(answer: str, known: Collection[str]) -> list[Edit]:
    """`known` are the project's paths, which need not look like paths."""
    return _Reader(answer, known).read()


class _Reader:
    def __init__(self, answer: str, known: Collection[str]) -> None:
        self._fences, self._known = Fences(answer), known
        self._edits: list[Edit] = []
        # The lines that are not blank, since the last block.
        self._prose: list[str] = []
        # The file of the last edit, which the next need not name again.
        self._current: str | None = None

    def read(self) -> list[Edit]:
        lines, at = self._fences.lines, self._unopened()
        while at < len(lines):
            if SEARCH.fullmatch(lines[at]):
                at = self._replacement(lines, at, self._named_above())
            elif starts_patch(lines, at):
                reader = DiffReader(lines, at)
                self._edits.append(reader.patch())
                at = reader.at
            elif opening := self._fences.opening(at):
                at = self._block(opening)
            else:
                self._edits += filter(None, [names.order_in(lines[at])])
                self._prose += [lines[at]] if lines[at].strip() else []
                at += 1
        return self._edits

    def _unopened(self) -> int:
        first = self._fences.unopened()
        if not first or names.name_alone(first.lines[-1], self._known):
            return 0
        lines = first.lines
        if any(SEARCH.fullmatch(line) or starts_patch(lines, n) for n, line in enumerate(lines)):
            return 0
        self._listing("", None, lines)
        return first.end

    def _named_above(self) -> str | None:
        """A heading may have a sentence between it and the block."""
        for distance, line in enumerate(reversed(self._prose[-3:])):
            name = names.name_alone(line, self._known)
            if name and (not distance or line.lstrip().startswith(("#", "**"))):
                return name
        return None

    def _mentions(self) -> tuple[str, ...]:
        return names.mentions(self._prose[-1]) if self._prose else ()

    def _block(self, opening: Opening) -> int:
        self._prose += [opening.before] if re.search(r"[^\W\d]", opening.before) else []
        label, name = names.read_info(opening.info)
        name, head = name or self._named_above(), self._fences.head(opening)
        # A whole file may hold the markers too, further down.
        if any(map(SEARCH.fullmatch, head[:2])):
            block = self._fences.block(opening, "replacements")
            self._replacements(name, block.lines)
        elif _is_diff(label, head) and not (name or "").endswith((".diff", ".patch")):
            block = self._fences.block(opening, "diff")
            self._diff(name, _in_heredoc(block.lines, _PATCHING))
        else:
            is_document = label in _DOCUMENTS or (name or "").lower().split(".")[-1] in _DOCUMENTS
            block = self._fences.block(opening, "document" if is_document else "code")
            if self._listing(label if opening.info else block.label, name, block.lines):
                return block.end
        self._prose = []
        return block.end

    def _listing(self, label: str, name: str | None, body: list[str]) -> bool:
        """Whether the block holds only a path, and so names the next one."""
        first = body[0].strip() if body else ""
        is_path = len(body) == 1 and not name and names.name_alone(first) == first
        if first in self._known or is_path:
            if len(body) == 1:
                self._prose = body
                return True
            name, body = first, body[1:]
        elif (written := _WRITING.match(first)) and _HEREDOC.search(first) and not name:
            label, name, body = "", written[1], _in_heredoc(body, _WRITING)
        comment = names.name_in_comment(body[0]) if body else None
        text = "".join(f"{line}\n" for line in body)
        is_example = bool(self._prose) and names.announces_example(self._prose[-1])
        self._edits.append(Listing(label, text, name, comment, self._mentions(), is_example))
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

    def _replacements(self, name: str | None, lines: Sequence[str]) -> None:
        """Those of one code block."""
        at = 0
        while at < len(lines):
            if SEARCH.fullmatch(line := lines[at]):
                at = self._replacement(lines, at, name)
            else:
                name = names.name_in_comment(line) or names.name_alone(line, self._known) or name
                at += 1

    def _replacement(self, lines: Sequence[str], at: int, name: str | None) -> int:
        """Returns the line to go on from."""
        self._current = name = name or self._mentioned() or self._current
        margin = lines[at][: len(lines[at]) - len(lines[at].lstrip(" \t>"))]
        start = end = at + 1
        while end < len(lines) and not any(m.fullmatch(lines[end]) for m in (REPLACE, SEARCH)):
            end += 1
        own = [line.removeprefix(margin) for line in lines[start:end]]
        dividers = [n for n, line in enumerate(own) if _DIVIDER.fullmatch(line)]
        is_closed = end < len(lines) and REPLACE.fullmatch(lines[end])
        if not is_closed and len(dividers) > 1:
            # A second divider stands in for the closing marker.
            end, own, dividers = start + dividers[1], own[: dividers[1]], dividers[:1]
        elif not (is_closed and dividers):
            lacking = ">>>>>>> REPLACE" if dividers else "======="
            where = f" for {name}" if name else ""
            raise EditError(f"A SEARCH block{where} lacks its line {lacking}")
        self._edits.append(Replacement(name, tuple(own), tuple(dividers)))
        self._prose = []
        return end + 1


def _is_diff(label: str, head: list[str]) -> bool:
    head = _in_heredoc(head, _PATCHING)
    starts = head and (head[0].startswith(("@@ ", "*** Begin Patch")) or starts_patch(head, 0))
    return label in _DIFFS or bool(starts)


def _in_heredoc(lines: list[str], command: re.Pattern[str]) -> list[str]:
    """What the first line feeds to such a command, or else all the lines."""
    first = next((at for at, line in enumerate(lines) if line.strip()), None)
    if first is None or not command.match(lines[first].strip()):
        return lines
    if not (word := _HEREDOC.search(lines[first])):
        return lines
    return list(takewhile(lambda line: line.strip() != word[1], lines[first + 1 :]))
