"""A project's files, and how to change them, as a model is told."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from proctor._core.errors import SetupError
from proctor._core.options import EditFormat
from proctor._core.project import Project, Tree
from proctor._core.secrets import holds_credentials
from proctor._trees.globs import matches
from proctor._trees.trees import is_text, read_tree

MOST_SHOWN_CHARACTERS = 1_000_000
_LISTED_PATHS = 200
_TRIVIAL_BYTES = 20
_FORMATS = {
    "whole": """\
For each file that you change or add, write its path on a line, and then the whole file in a code \
block. Leave no part of the file out.

path/to/file
```
the file's whole new content
```

To remove a file, write the line: Delete path/to/file""",
    "diff": """\
Write each change as the file's path on a line, and then a block like this one.

path/to/file
```
<<<<<<< SEARCH
lines that are in the file now, copied exactly
=======
the lines that take their place
>>>>>>> REPLACE
```

Only the first match is replaced, so give enough lines to tell it from any other. For a new file, \
leave the SEARCH part empty. To remove a file, write the line: Delete path/to/file""",
    "udiff": """\
Write your changes as a unified diff in a code block. Copy the unchanged and the removed lines \
exactly.

```diff
--- a/path/to/file
+++ b/path/to/file
@@ -1,2 +1,2 @@
 an unchanged line
-a removed line
+an added line
```

A new file comes from /dev/null, and a removed file goes to /dev/null.""",
}


def shown_files(project: Project, tree: Tree | None) -> dict[str, str]:
    globs = project.show or project.edit or ("**",)
    return {
        path: content.decode()
        for path, content in _open_files(project, tree).items()
        if matches(path, globs) and is_text(content)
        # A patch may be the answer.
        if path in globs or not path.endswith((".patch", ".diff"))
    }


def _open_files(project: Project, tree: Tree | None) -> dict[str, bytes]:
    """A file that a hidden one replaces is left out too, as the two may be much alike."""
    hidden = read_tree(project.hidden)
    copies = {content for content in hidden.values() if len(content) > _TRIVIAL_BYTES}
    named = {*project.show, *project.edit}
    return {
        path: content
        for path, content in sorted(read_tree(tree).items())
        if path not in hidden and (path in named or content not in copies)
        # Source that is named may hold a key of its own, such as a test's.
        if not holds_credentials(path, b"" if path in named else content)
    }


def project_prompt(
    request: str, project: Project, tree: Tree | None, form: EditFormat | None
) -> str:
    try:
        shown = shown_files(project, tree)
    except SetupError:
        # Only the report of a run in format 2 comes this far.
        return f"{request}\n\n[The project's files followed. They are not on this machine.]"
    parts = [request.rstrip()]
    if shown:
        parts += ["These are the project's files, as they are now.", listing(shown)]
    others = sorted(_open_files(project, tree).keys() - shown.keys())
    if 0 < len(others) <= _LISTED_PATHS:
        parts.append(f"It also has: {', '.join(others)}")
    if project.edit:
        parts.append(f"You may change or add only: {', '.join(project.edit)}")
    return "\n\n".join([*parts, _FORMATS[form or "whole"]])


def listing(files: Mapping[str, str]) -> str:
    """Whole files, in the form that an answer may give them."""
    return "\n\n".join(_listed(path, text) for path, text in files.items())


def _listed(path: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"```+", text))])
    label = re.sub(r"\W", "", PurePosixPath(path).suffix)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return "\n".join([path, fence + label, *([text.removesuffix("\n")] if text else []), fence])
