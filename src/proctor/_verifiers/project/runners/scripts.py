"""The scripts that a shell command starts, and making one say that it reached its end."""

import ast
import posixpath
import re

from proctor._core.files import Files, mode_of, with_mode
from proctor._core.python_source import parse
from proctor._core.text import decode, encode

_STARTED = re.compile(
    r"""(?:^|[;&(\n]|\|\|)\s*(?:\w+=\S*\s+)*(?:timeout\ \S+\ |exec\ )?
        (?:(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|lua[\d.]*|Rscript)\s+(?:-\S+\s+)*
           |(?=\./))
        ["']?([\w./-]+)["']?(?=[^;&|\n]*(?:$|[;&\n]|\|\|))""",
    re.VERBOSE,
)
_IMPLIED = {"make": ("Makefile", "GNUmakefile"), "npm": ("package.json",), "tox": ("tox.ini",)}
# What may end a script well before its last line, or what no line may follow.
_MAY_END = re.compile(
    r"\b(?:exit|_exit|quit|q|main|exec\w*)\b(?![ (]*(?:status ?= ?)?[1-9])"
    r"|__END__|__DATA__|^return\b",
    re.MULTILINE,
)
_MARKS = {
    ".py": 'open(__import__("os").environ["HOME"] + "/MARK", "w").close()',
    ".js": ';import("node:fs").then((fs) => fs.writeFileSync(`${process.env.HOME}/MARK`, ""));',
    ".rb": 'File.write(ENV["HOME"] + "/MARK", "")',
    ".pl": ';{ open(my $mark, ">", "$ENV{HOME}/MARK"); }',
    ".php": ';touch(getenv("HOME") . "/MARK");',
    ".lua": ';io.open(os.getenv("HOME") .. "/MARK", "w"):close()',
    ".r": 'invisible(file.create(file.path(Sys.getenv("HOME"), "MARK")))',
}


def started_by(command: str, files: Files) -> set[str]:
    """Not one whose output is piped on, as something else judges that."""
    named = {posixpath.normpath(path) for path in _STARTED.findall(command)}
    words = re.findall(r"[\w-]+", command)
    return files.keys() & {*named, *(path for word in words for path in _IMPLIED.get(word, ()))}


def with_end_mark(path: str, content: bytes, word: str) -> bytes | None:
    """It then makes the file `word.ended`. None where no place for that is sure to be reached."""
    suffix, text = re.sub(r"\.[cm]js", ".js", posixpath.splitext(path)[1].lower()), decode(content)
    if suffix not in _MARKS or encode(text) != content or "?>" in text:
        return None
    mark = _MARKS[suffix].replace("MARK", f"{word}.ended")
    if not _MAY_END.search(text):
        return with_mode(encode(f"{text}\n{mark}\n"), mode_of(content))
    if suffix != ".py" or not (tree := parse(text.removeprefix("\ufeff"))) or not tree.body:
        return None
    # Before its last statement, which is where a script usually ends itself.
    *earlier, last = tree.body
    running = (each for each in earlier if not isinstance(each, ast.FunctionDef | ast.ClassDef))
    is_placed = isinstance(last, ast.If | ast.Expr | ast.Raise) and not last.col_offset
    if not is_placed or any(_MAY_END.search(ast.unparse(each)) for each in running):
        return None
    lines = text.split("\n")
    lines.insert(last.lineno - 1, mark)
    return with_mode(encode("\n".join(lines)), mode_of(content))
