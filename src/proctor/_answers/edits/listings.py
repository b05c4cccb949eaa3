"""Telling which code blocks are whole files, and which files. The others are examples."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from proctor._answers.edits import names
from proctor._answers.edits.folder import Folder
from proctor._answers.edits.kinds import EditError, Listing

_SHELL = {"bash", "sh", "shell", "zsh", "console", "terminal", "cmd", "powershell", "shell-session"}
_OUTPUT = {"text", "txt", "plain", "plaintext", "output", "log", "pycon", "traceback"}
# Each set holds the labels and the suffixes of one language.
_LANGUAGES = [
    _SHELL,
    {"python", "python3", "py", "pyi"},
    {"javascript", "js", "jsx", "mjs", "cjs", "node", "typescript", "ts", "tsx", "mts", "cts"},
    {"c", "cpp", "c++", "cc", "cxx", "h", "hpp"},
    {"rust", "rs"},
    {"go", "golang"},
    {"java"},
    {"ruby", "rb"},
    {"yaml", "yml"},
    {"json"},
    {"toml"},
    {"markdown", "md"},
]
_OPENINGS = ("import ", "from ", "package ", "use ", "#include", "#!", '"""')
_DEFINITION = re.compile(
    r"""^(?:export\ |default\ |pub(?:\(\w+\))?\ |public\ |final\ |abstract\ |async\ )*
        (?: (?:def|class|fn|func|function|struct|enum|interface|trait|type|namespace|record)
            \ (?:\([^)\n]{0,200}\)\ )?(\w+)
          | (?<=export\ )(?:const|let|var)\ (\w+) )""",
    re.MULTILINE | re.VERBOSE,
)


class _Claim(NamedTuple):
    path: str
    text: str
    is_named: bool


def whole_files(listings: Mapping[int, Listing], folder: Folder, alone: bool) -> dict[int, _Claim]:
    """By position. `alone` says that the answer has no edit of another kind."""
    claims = {n: claim for n, each in listings.items() if (claim := _named(each, folder))}
    rest = {n: each for n, each in listings.items() if n not in claims and not each.name}
    for n, listing in rest.items():
        if path := _mentioned(listing, folder, alone):
            claims[n] = _Claim(path, listing.text, False)
    if alone and not claims:
        claims = _unnamed(rest, folder)
    best: dict[str, int] = {}
    for n, claim in sorted(claims.items()):
        if claim.path not in best or _supersedes(claim, claims[best[claim.path]], folder):
            best[claim.path] = n
    return {n: claims[n] for n in best.values()}


def _named(listing: Listing, folder: Folder) -> _Claim | None:
    if not (name := listing.name or listing.comment):
        return None
    path, text = _meant(name, listing.text, folder), listing.text
    if listing.label in _SHELL and not _suits(listing.label, path):
        return None
    if listing.name:
        return _Claim(path, text, True)
    # A first comment also heads examples, and may be a module's name.
    if not _suits(listing.label, path) or (path not in folder.files and not folder.allows(path)):
        return None
    first, _, rest = text.partition("\n")
    return _Claim(path, text if first in folder.text(path) else rest, True)


def _meant(name: str, text: str, folder: Folder) -> str:
    """A new file may have the name of one in another folder."""
    path, existing = names.tidied(name), folder.existing(name)
    if existing != path and (not folder.allows(path) or _share(text, folder.text(existing))):
        return existing
    return path.removeprefix("path/to/")


def _mentioned(listing: Listing, folder: Folder, alone: bool) -> str | None:
    """As in "Here is the new cart.py:", but not "Call cart.py like this:"."""
    paths = set()
    for name in listing.mentions:
        with suppress(EditError):
            paths.add(folder.existing(name))
    known = {path for path in paths if alone and path in folder.files}
    new = {p for p in paths - folder.files.keys() if folder.allows(p) and _language(_suffix(p))}
    # A sentence about a new file often names an old one too, which the block is nothing like.
    fitting = [path for path in known | new if _could_be(listing, path, folder)]
    fitting = [path for path in fitting if _share(listing.text, folder.text(path))] or fitting
    return fitting[0] if len(fitting) == 1 else None


def _unnamed(listings: Mapping[int, Listing], folder: Folder) -> dict[int, _Claim]:
    """A block is the file whose names it defines, or else the only file in its language."""
    editable = folder.editable()
    by_names, by_language = {}, {}
    for n, listing in listings.items():
        text, label = listing.text, listing.label
        suited = [p for p in editable if _suits(label, p)] if _language(label) else editable
        paths = [path for path in suited if _could_be(listing, path, folder, len(suited) == 1)]
        alike = [path for path in paths if _share(text, folder.text(path))]
        if len(alike) == 1:
            by_names[n] = _Claim(alike[0], text, False)
        elif len(suited) == len(paths) == 1:
            by_language[n] = _Claim(paths[0], text, False)
    has_code = any(_defined(each.text) and not each.is_bare for each in listings.values())
    if has_code and not (by_names or by_language):
        raise EditError(
            "The answer does not say which file its code is for. "
            "Write the file's path on the line above the code block."
        )
    return by_names or by_language


def _could_be(listing: Listing, path: str, folder: Folder, is_only: bool = False) -> bool:
    """Whether a block that does not name the file can be all of it."""
    text, old = listing.text, folder.text(path)
    if not _suits(listing.label, path) or text.startswith((">>> ", "$ ")) or _quotes(text, old):
        return False
    if listing.is_bare and not _DEFINITION.match(text) and not text.startswith(_OPENINGS):
        return False
    if _defined(old):
        return 2 * _share(text, old) >= len(_defined(old)) or (is_only and bool(_defined(text)))
    stem = re.escape(PurePosixPath(path).stem)
    return not re.search(rf"(?m)^(from|import) (\w+\.)*{stem}\b(?![.;])", text)


def _suits(label: str, path: str) -> bool:
    suffix = _suffix(path)
    if label in _OUTPUT:
        return not _language(suffix)
    return not (ours := _language(label)) or suffix in ours or (not suffix and ours is _SHELL)


def _supersedes(later: _Claim, earlier: _Claim, folder: Folder) -> bool:
    """A correction does. An excerpt, an example or the file as it was does not."""
    old = folder.text(later.path)
    if later.text == old or (later.is_named == earlier.is_named and _is_excerpt(later, earlier)):
        return False
    ranks = [(c.is_named, _share(c.text, old), bool(_defined(c.text))) for c in (later, earlier)]
    return ranks[0] >= ranks[1] or earlier.text == old


def _is_excerpt(later: _Claim, earlier: _Claim) -> bool:
    return not later.is_named and _quotes(later.text, earlier.text)


def _quotes(text: str, whole: str) -> bool:
    return " ".join(text.split()) in " ".join(whole.split())


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


def _language(word: str) -> set[str] | None:
    return next((words for words in _LANGUAGES if word in words), None)


def _share(text: str, old: str) -> int:
    return len(_defined(text) & _defined(old))


def _defined(text: str) -> set[str]:
    """The names at its top level, roughly, in any language."""
    return {first or second for first, second in _DEFINITION.findall(text)}
