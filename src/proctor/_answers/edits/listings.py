"""Telling which code blocks are whole files, and which files. The others are examples."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from proctor._answers.edits import names
from proctor._answers.edits.folder import Folder
from proctor._answers.edits.kinds import EditError, Listing
from proctor._answers.edits.labels import SHELLS, is_language, suffix_of, suits

# A later version of a file with no definitions keeps this share of the words of an earlier one.
_WORDS_KEPT = 0.75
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
    words = Counter(word for each in listings.values() for word in _words(each.text))
    for n, listing in rest.items():
        if path := _mentioned(listing, folder, alone, words):
            claims[n] = _Claim(path, listing.text, False)
    if alone and not any(c.is_named or c.path in folder.files for c in claims.values()):
        unclaimed = {n: each for n, each in rest.items() if n not in claims}
        claims |= _unnamed(unclaimed, folder, is_needed=not claims)
    best: dict[str, int] = {}
    for n, claim in sorted(claims.items()):
        if claim.path not in best or _supersedes(claim, claims[best[claim.path]], folder):
            best[claim.path] = n
    return {n: claims[n] for n in best.values()}


def _named(listing: Listing, folder: Folder) -> _Claim | None:
    if not (name := listing.name or listing.comment):
        return None
    path, text = _meant(name, listing.text, folder), listing.text
    if listing.label in SHELLS and not suits(listing.label, path):
        return None
    if listing.name:
        return _Claim(path, text, True)
    # A first comment also heads examples, and may be a module's name.
    if not suits(listing.label, path) or (path not in folder.files and not folder.allows(path)):
        return None
    first, _, rest = text.partition("\n")
    return _Claim(path, text if first in folder.text(path) else rest, True)


def _meant(name: str, text: str, folder: Folder) -> str:
    """A new file may have the name of one in another folder."""
    path, existing = names.tidied(name), folder.existing(name)
    if existing != path and (not folder.allows(path) or _share(text, folder.text(existing))):
        return existing
    return path.removeprefix("path/to/")


def _mentioned(listing: Listing, folder: Folder, alone: bool, words: Counter[str]) -> str | None:
    """As in "Here is the new cart.py:", but not "Call cart.py like this:"."""
    paths = set()
    for name in listing.mentions:
        with suppress(EditError):
            paths.add(folder.existing(name))
    known = {path for path in paths if alone and path in folder.files}
    new = {path for path in paths - folder.files.keys() if _is_new(listing, path, folder, words)}
    # A sentence about a new file often names an old one too, which the block is nothing like.
    fitting = [path for path in known | new if _could_be(listing, path, folder)]
    fitting = [path for path in fitting if _share(listing.text, folder.text(path))] or fitting
    return fitting[0] if len(fitting) == 1 else None


def _is_new(listing: Listing, path: str, folder: Folder, words: Counter[str]) -> bool:
    """Unlike `os.path`, or a demo that no other block uses. `words` counts the blocks with each."""
    suffix = suffix_of(path)
    is_file = is_language(suffix) or suffix == listing.label
    if not (folder.allows(path) and (is_file or suffix in map(suffix_of, folder.editable()))):
        return False
    own, offered = _words(listing.text), {PurePosixPath(path).stem, *_defined(listing.text)}
    return not listing.is_example or any(words[name] > (name in own) for name in offered - {"main"})


def _unnamed(listings: Mapping[int, Listing], folder: Folder, is_needed: bool) -> dict[int, _Claim]:
    """A block is the file whose names it defines, or else the only file in its language."""
    editable = folder.editable()
    by_names, by_language = {}, {}
    for n, listing in listings.items():
        text, label = listing.text, listing.label
        suited = editable
        if is_language(label):
            fitting = [path for path in editable if suits(label, path)]
            suited = [path for path in fitting if is_language(suffix_of(path))] or fitting
        paths = [path for path in suited if _could_be(listing, path, folder, len(suited) == 1)]
        alike = [path for path in paths if _share(text, folder.text(path))]
        if len(alike) == 1:
            by_names[n] = _Claim(alike[0], text, False)
        elif len(suited) == len(paths) == 1:
            by_language[n] = _Claim(paths[0], text, False)
    has_code = any(_defined(each.text) and not each.is_bare for each in listings.values())
    if not is_needed:
        return by_names
    if has_code and not (by_names or by_language):
        raise EditError(
            "The answer does not say which file its code is for. "
            "Write the file's path on the line above the code block."
        )
    return by_names or by_language


def _could_be(listing: Listing, path: str, folder: Folder, is_only: bool = False) -> bool:
    """Whether a block that does not name the file can be all of it."""
    text, old = listing.text, folder.text(path)
    if not suits(listing.label, path) or text.startswith((">>> ", "$ ")) or _quotes(text, old):
        return False
    if listing.is_bare and not _DEFINITION.match(text) and not text.startswith(_OPENINGS):
        return False
    if _defined(old):
        return 2 * _share(text, old) >= len(_defined(old)) or (is_only and bool(_defined(text)))
    stem = re.escape(PurePosixPath(path).stem)
    return not re.search(rf"(?m)^(from|import) (\w+\.)*{stem}\b(?![.;])", text)


def _supersedes(later: _Claim, earlier: _Claim, folder: Folder) -> bool:
    """A correction does. An excerpt, an example or the file as it was does not."""
    old = folder.text(later.path)
    if later.text == old or (later.is_named == earlier.is_named and _is_excerpt(later, earlier)):
        return False
    if earlier.text == old or later.is_named != earlier.is_named:
        return earlier.text == old or later.is_named
    if _defined(base := old or earlier.text):
        ranks = [(_share(c.text, old), bool(_defined(c.text))) for c in (later, earlier)]
        return ranks[0] >= ranks[1]
    kept = [len(_words(each.text) & _words(base)) for each in (later, earlier)]
    return later.is_named or kept[0] >= _WORDS_KEPT * kept[1]


def _is_excerpt(later: _Claim, earlier: _Claim) -> bool:
    return not later.is_named and _quotes(later.text, earlier.text)


def _quotes(text: str, whole: str) -> bool:
    return " ".join(text.split()) in " ".join(whole.split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _share(text: str, old: str) -> int:
    return len(_defined(text) & _defined(old))


def _defined(text: str) -> set[str]:
    """The names at its top level, roughly, in any language."""
    return {first or second for first, second in _DEFINITION.findall(text)}
