"""Which files a code block's label can stand for."""

from collections import defaultdict
from functools import cache
from pathlib import PurePosixPath

SHELLS = {"bash", "sh", "shell", "zsh", "console", "terminal", "cmd", "powershell", "shell-session"}
_OUTPUT = {"text", "txt", "plain", "plaintext", "output", "log", "pycon", "traceback"}
# Models use the labels of each set for all of its files.
_FAMILIES = (
    {*SHELLS, "bat", "ps1"},
    {"javascript", "js", "jsx", "mjs", "cjs", "node", "typescript", "ts", "tsx", "mts", "cts"},
    {"c", "cpp", "c++", "cc", "cxx", "h", "hpp"},
    {"html", "xml", "php", "vue", "svelte", "jinja", "j2", "erb"},
    {"css", "scss", "less"},
    {"ini", "cfg", "toml", "conf"},
)


def suffix_of(path: str) -> str:
    """A name that has none, such as Makefile, stands for its own."""
    name = PurePosixPath(path.lower())
    return name.suffix[1:] or name.name


def is_language(word: str) -> bool:
    """For a label or a suffix."""
    return word in _kin()


def suits(label: str, path: str) -> bool:
    suffix = suffix_of(path)
    if label in _OUTPUT:
        return not is_language(suffix)
    if label in SHELLS and not is_language(suffix):
        return not PurePosixPath(path).suffix
    return not (is_language(label) and is_language(suffix)) or suffix in _kin()[label]


@cache
def _kin() -> dict[str, set[str]]:
    """For each label or suffix, all those of the languages that have it."""
    from pygments.lexers import get_all_lexers

    lexers = get_all_lexers(plugins=False)
    languages = [{*aliases, *map(suffix_of, files)} - _OUTPUT for _, aliases, files, _ in lexers]
    kin: dict[str, set[str]] = defaultdict(set)
    for words in (*languages, *_FAMILIES):
        for word in words:
            kin[word] |= words
    return dict(kin)
