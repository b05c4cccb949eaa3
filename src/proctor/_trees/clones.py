"""A repository that a suite names by its URL: in PROCTOR_DATA, or cloned into the cache."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from proctor._cache.builds import writing
from proctor._cache.entries import folder_of, mark, use
from proctor._core.errors import PREPARE_COMMAND, NotPreparedError, SetupError
from proctor._trees.git import git

_URL = re.compile(r"https://[\w.:-]+/(?:[\w.~-]+/)*?([\w.~-]+)/([\w.~-]+?)(?:\.git)?/?", re.ASCII)


def is_url(place: str) -> bool:
    return "://" in place


def clone_of(url: str, commit: str, may_fetch: bool) -> Path:
    """One that has the commit. Raises NotPreparedError where it would have to be fetched."""
    if not (parts := _URL.fullmatch(url)):
        raise SetupError(f"{url!r:.200} is not a URL such as https://example.com/owner/name")
    name = "__".join(parts.groups())
    if data := os.environ.get("PROCTOR_DATA"):
        for given in (Path(data, name).expanduser(), Path(data, f"{name}.git").expanduser()):
            if given.is_dir():
                return given.resolve()
    digest = hashlib.sha256(url.rstrip("/").removesuffix(".git").encode()).hexdigest()[:8]
    own = use(folder_of("repositories") / f"{name}-{digest}")
    if _has(own, commit):
        return own
    if not may_fetch:
        raise NotPreparedError(f"{url} is not cloned here. To clone it, run: {PREPARE_COMMAND}")
    from filelock import FileLock

    with writing(own.parent), FileLock(f"{own}.lock"):
        if not _has(own, commit):
            _fetch(url, own)
    return own


def _has(repo: Path, commit: str) -> bool:
    try:
        return _check(repo, commit)
    except ValueError:
        return False


@cache
def _check(repo: Path, commit: str) -> bool:
    git(repo, "--git-dir=.", "cat-file", "-e", "--end-of-options", f"{commit}^{{commit}}")
    return True


def _fetch(url: str, own: Path) -> None:
    is_new = not own.exists()
    own.mkdir(exist_ok=True)
    mark(own, is_new=True)
    git(own, "init", "--quiet", "--bare", "--template=")
    print(f"Cloning {url}", file=sys.stderr, flush=True)
    command = [
        "git",
        "--git-dir=.",
        "fetch",
        "--tags",
        "--force",
        url,
        "+refs/heads/*:refs/heads/*",
    ]
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https"}
    done = subprocess.run(command, cwd=own, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        if is_new:
            shutil.rmtree(own)
        said = " ".join(done.stderr.decode(errors="replace").split())
        stand_in = own.name.rpartition("-")[0]
        raise SetupError(
            f"Cannot clone {url}: {said}\nA clone named {stand_in} in the folder PROCTOR_DATA "
            "stands in for it."
        )
