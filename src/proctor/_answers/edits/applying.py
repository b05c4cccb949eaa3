"""Applying an answer, in whichever formats it is written."""

import re
from collections.abc import Mapping, Sequence

from proctor._answers.edits import names
from proctor._answers.edits.folder import Folder
from proctor._answers.edits.kinds import (
    Edit,
    EditError,
    FilePatch,
    Listing,
    NoEditError,
    Order,
    Replacement,
    Rules,
)
from proctor._answers.edits.listings import whole_files
from proctor._answers.edits.placing import Text
from proctor._answers.edits.reading import read_edits
from proctor._answers.edits.unified import DiffReader
from proctor._answers.reply import code_blocks, final_answer
from proctor._core.files import with_changes
from proctor._core.grade import Form
from proctor._core.text import clip
from proctor._trees.patches import applied

# Each may cost a pass over a large file.
MOST_EDITS = 2000
# What an agent's own test run leaves in its patch.
_LITTER = re.compile(r"(?:^|/)(?:__pycache__|\.pytest_cache)/")
# The others stand for bytes that are not UTF-8.
_NOT_ENCODABLE = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")


def apply(
    files: Mapping[str, bytes], answer: str, form: Form, rules: Rules, expected: Sequence[str] = ()
) -> Folder:
    """The files after all of the answer's edits. Raises EditError unless every one applies.

    `expected` are files that the task names for the answer, which need not exist yet.
    """
    folder = Folder(files, rules, expected)
    answer = _NOT_ENCODABLE.sub("?", answer).removeprefix("\ufeff")
    if form != "reply" and _by_git(answer, form, folder):
        return folder
    edits, exact = _edits(answer, form, folder)
    if sum(len(e.hunks) or 1 if isinstance(e, FilePatch) else 1 for e in edits) > MOST_EDITS:
        raise EditError(f"The answer has more blocks and hunks than the limit of {MOST_EDITS:,}.")
    listed = {n: edit for n, edit in enumerate(edits) if isinstance(edit, Listing)}
    is_partial = any(isinstance(edit, Replacement | FilePatch) for edit in edits)
    orders = [edit for edit in edits if isinstance(edit, Order)]
    wholes = whole_files(listed, folder, alone=not is_partial)
    if not (wholes or is_partial or orders):
        raise NoEditError("The answer holds no edit of a file")
    rewritten = False
    for n, edit in enumerate(edits):
        if n in wholes:
            text, rewritten = Text(folder.files.get(wholes[n].path, b"")), True
            text.rewrite(wholes[n].text)
            folder.write(wholes[n].path, bytes(text))
        elif isinstance(edit, Replacement | FilePatch):
            try:
                _change(edit, folder, exact)
            except EditError:
                if not rewritten:
                    raise
                # One that fits the files as they were only repeats what a whole file has done.
                _change(edit, Folder(files, rules, expected), exact)
    for order in orders:
        _obey(order, folder, files)
    return folder


def _by_git(answer: str, form: Form, folder: Folder) -> bool:
    """What git refuses is read here, which says better what is wrong with it."""
    header = re.search(r"(?m)^diff --git (\S+) (\S+)", answer)
    if not header or header[1] == header[2] or (form != "patch" and header.start()):
        return False
    try:
        changes = applied(folder.files, answer.encode(errors="surrogateescape"))
    except ValueError:
        return False
    kept = {names.tidied(path): new for path, new in changes.items() if not _LITTER.search(path)}
    folder.files = with_changes(folder.files, kept)
    return True


def _edits(answer: str, form: Form, folder: Folder) -> tuple[Sequence[Edit], bool]:
    """And whether they are to be taken byte for byte."""
    if form == "patch" or (form != "reply" and answer.startswith("diff --git ")):
        # Unless its headers end so too, a carriage return belongs to the files.
        header = re.search(r"(?m)^(?:diff --git|---) .*", answer)
        if header and header[0].endswith("\r"):
            answer = answer.replace("\r\n", "\n")
        return DiffReader(answer.removesuffix("\n").split("\n")).patches(), True
    text = final_answer(answer) if form == "reply" else answer.replace("\r\n", "\n")
    edits = read_edits(text, folder.files) or [Listing("", b.code) for b in code_blocks(text)]
    return edits or [Listing("", text.rstrip("\n") + "\n", is_bare=form == "reply")], False


def _change(edit: Replacement | FilePatch, folder: Folder, exact: bool) -> None:
    if isinstance(edit, Replacement):
        _replace(edit, folder)
    else:
        _patch(edit, folder, exact)


def _replace(edit: Replacement, folder: Folder) -> None:
    path = folder.existing(edit.name) if edit.name else None
    # A heading's underline looks like a divider, so the longest SEARCH part that matches wins.
    cuts = [(edit.lines[:at], edit.lines[at + 1 :]) for at in reversed(edit.dividers[:10])]
    old, new = cuts[-1]
    if not "".join(old).strip():
        return _append(edit.name, new, folder)
    if path and folder.skips(path):
        return None
    # Models also put the wrong name on a block.
    for paths in ([path] if path in folder.files else [], folder.editable()):
        texts = {each: Text(folder.files.get(each, b"")) for each in paths}
        found = [each for each in texts if any(texts[each].replace(*cut) for cut in cuts)]
        if len(found) == 1:
            return folder.write(found[0], bytes(texts[found[0]]))
    if not path and len(editable := found or folder.editable()) == 1:
        path = editable[0]
    raise _mismatch("A SEARCH block", old, path, folder)


def _append(name: str | None, lines: Sequence[str], folder: Folder) -> None:
    path = names.tidied(name) if name else _only_file("A SEARCH block", folder)
    path = path if folder.allows(path) else folder.existing(path)
    text = Text(folder.files.get(path, b""))
    text.append(lines)
    folder.write(path, bytes(text))


def _only_file(what: str, folder: Folder) -> str:
    if len(paths := folder.editable()) != 1:
        raise EditError(f"{what} does not say which file it is for. Write the path above it.")
    return paths[0]


def _patch(patch: FilePatch, folder: Folder, exact: bool) -> None:
    if patch.action == "change" and not patch.hunks and patch.content is None:
        return
    old, new = _paths(patch, folder, exact)
    if _LITTER.search(new) or (old == new and folder.skips(new)):
        return
    is_only_added = all(tag == "+" for hunk in patch.hunks for tag, _ in hunk.lines)
    if old not in folder.files and not (patch.action in ("add", "change") and is_only_added):
        raise _mismatch("The diff", (), old, folder)
    if patch.action == "add" and exact and new in folder.files:
        raise EditError(f"The patch adds {new}, which is there already.")
    if patch.action == "copy" and folder.rules.is_hidden(old):
        raise EditError(f"{old} may not be copied.")
    # Git copies a file as it was before any of the patch.
    source = folder.start if exact and patch.action in ("copy", "move") else folder.files
    text = Text(b"" if patch.action == "add" else source.get(old, folder.files.get(old, b"")))
    for hunk in () if patch.action == "remove" else patch.hunks:
        if not text.patch(hunk, exact=exact):
            wanted = [line for tag, line in hunk.lines if tag != "+"] or hunk.anchors
            raise _mismatch("A hunk", wanted, old, folder)
    if patch.action == "remove" or (old != new and patch.action != "copy"):
        folder.write(old, None)
    if patch.action != "remove":
        folder.write(new, bytes(text) if patch.content is None else patch.content)


def _paths(patch: FilePatch, folder: Folder, exact: bool) -> tuple[str, str]:
    if patch.old is None or patch.new is None:
        hunks = patch.hunks
        fitting = [
            path
            for path in folder.editable()
            if Text(folder.files.get(path, b"")).patch(hunks[0], exact=exact)
        ]
        return (fitting[0] if len(fitting) == 1 else _only_file("A diff", folder),) * 2
    old, new = (_unprefixed(name, folder) for name in (patch.old, patch.new))
    if patch.action in ("move", "copy"):
        return old, new
    if patch.action == "add" or (exact and old == new):
        return new, new
    # As after `diff cart.py.orig cart.py`, two names may be of one file.
    is_move = old != new and old in folder.files and new not in folder.files
    if is_move and patch.old.startswith("a/") and patch.new.startswith("b/"):
        return old, new
    return (old if is_move else folder.existing(new),) * 2


def _unprefixed(name: str, folder: Folder) -> str:
    short = names.tidied(re.sub(r"^[abciow]/", "", name))
    return name if name in folder.files and short not in folder.files else short


def _obey(order: Order, folder: Folder, before: Mapping[str, bytes]) -> None:
    old = names.tidied(order.old)
    if old not in before or folder.files.get(old) != before[old]:
        return
    if order.new and (new := names.tidied(order.new)) not in folder.files:
        folder.write(new, before[old])
    folder.write(old, None)


def _mismatch(what: str, wanted: Sequence[str], path: str | None, folder: Folder) -> EditError:
    if path is None:
        return EditError(f"{what} names no file, and its lines are in none or in several.")
    if path not in folder.files:
        return EditError(f"{what} is for {path}, and there is no such file.")
    sought = clip("\n".join(wanted), 1200)
    message = f"{what} does not match {path}. These lines are not in it:\n```\n{sought}\n```"
    if not folder.rules.is_hidden(path) and (like := Text(folder.files[path]).most_like(wanted)):
        message += f"\nCopy lines exactly from the file, which has:\n```\n{clip(like, 2000)}\n```"
    return EditError(message)
