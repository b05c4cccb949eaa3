"""What an answer changed, as a diff that `git apply` takes."""

import difflib
import re
from collections.abc import Iterator, Mapping

from proctor._trees.trees import is_text

# Past this, difflib may take minutes, so the diff replaces every line.
_MOST_LINES = 30_000


def diff_of(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    paths = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    return "".join(line for p in paths for line in _file_diff(p, before.get(p), after.get(p)))


def _file_diff(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    source = "/dev/null" if old is None else f"a/{path}"
    target = "/dev/null" if new is None else f"b/{path}"
    if not (is_text(old or b"") and is_text(new or b"")):
        yield f"Binary files {source} and {target} differ\n"
        return
    olds, news = (re.findall(r"[^\n]*\n|[^\n]+", (each or b"").decode()) for each in (old, new))
    if olds and news and max(len(olds), len(news)) > _MOST_LINES:
        yield f"--- {source}\n+++ {target}\n@@ -1,{len(olds)} +1,{len(news)} @@\n"
        lines = iter([*(f"-{line}" for line in olds), *(f"+{line}" for line in news)])
    else:
        lines = difflib.unified_diff(olds, news, source, target)
    for line in lines:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
