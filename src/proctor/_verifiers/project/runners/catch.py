"""Catch 2's own code, which takes far longer to compile than a small project does."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.job import Execution

_MAIN = re.compile(rb'\s*#define CATCH_CONFIG_MAIN\s+#include "catch\.hpp"\s*')
_COMPILE = "c++ -std=c++17 -w -fPIE -c main.cpp -o ../catch.o"
# CMake puts it before each compiler command, which ends with `-o OBJECT -c SOURCE`.
LAUNCHER = "catch-launcher"
_LAUNCHER_SCRIPT = b"""\
#!/bin/sh
# These flags may change Catch's code.
case "$*" in
  *" -DCATCH_"* | *" -D_GLIBCXX"* | *" -"[fm]* | *" -stdlib"* | *" -include"*) exec "$@"
esac
for word; do object=$flag; flag=$source; source=$word; done
built="$HOME/objects/${source#"$HOME"/*/}.o"
[ -f "$built" ] || exec "$@"
cp "$built" "$object"
"""
_Run = Callable[[str, Mapping[str, bytes]], Execution]


def prebuilt(files: Mapping[str, bytes], compiler: str, run: _Run) -> dict[str, bytes]:
    """The launcher and its objects, as files of the scratch folder. `run` hands back `*.o`."""
    extra = {LAUNCHER: _LAUNCHER_SCRIPT}
    for path, source in files.items():
        header = files.get(posixpath.join(posixpath.dirname(path), "catch.hpp"))
        if header and _MAIN.fullmatch(source):
            extra |= _object(path, {"main.cpp": source, "catch.hpp": header}, compiler, run)
    return extra


def _object(path: str, sources: Mapping[str, bytes], compiler: str, run: _Run) -> dict[str, bytes]:
    def build(folder: Path) -> None:
        # It is compiled confined, and alone. So it holds only what its key does.
        if built := run(_COMPILE, sources).files.get("catch.o"):
            (folder / "catch.o").write_bytes(built)

    key = (compiler, _COMPILE, hashlib.sha256(sources["catch.hpp"]).digest())
    built = cached("catch", key, build) / "catch.o"
    return {f"objects/{path}.o": built.read_bytes()} if built.exists() else {}
