"""Small git repositories of the tests' own."""

import os
import subprocess

PACKAGE = {
    "pyproject.toml": (
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
        '[project]\nname = "shop"\nversion = "1.4"\ndependencies = ["six"]\n'
        '[project.optional-dependencies]\ntest = ["pytest"]\n'
    ),
    "src/shop/__init__.py": "import six\n\n\ndef total(cents):\n    return sum(cents)\n",
    "tests/test_empty.py": "from shop import total\ndef test_empty(): assert total([]) == 0\n",
}
PACKAGE_FIX = {
    "src/shop/__init__.py": "import six\n\n\ndef total(cents):\n    return sum(cents) * 6 // 5\n",
    "tests/test_tax.py": (
        "from importlib.metadata import version\nfrom shop import total\n"
        "def test_tax(): assert (total([100]), version('shop')) == (120, '1.4')\n"
    ),
}


def git(repo, *arguments, **env):
    who = ("-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    command = ["git", "-C", repo, *who, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | env).strip()


def commit(repo, files, message="Change", date="2025-06-10T12:00:00Z"):
    """A content of None removes the file. Returns the hash."""
    if not (repo / ".git").exists():
        repo.mkdir(parents=True, exist_ok=True)
        git(repo, "init", "--quiet", "--initial-branch=main")
    for path, text in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).unlink() if text is None else (repo / path).write_text(text)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "-m", message, GIT_COMMITTER_DATE=date, GIT_AUTHOR_DATE=date)
    return git(repo, "rev-parse", "HEAD")
