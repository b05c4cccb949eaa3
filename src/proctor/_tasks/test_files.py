"""Telling a project's tests from its source: by runners' conventions, and by whole path parts."""

import posixpath
import re
from collections.abc import Collection

from proctor._trees.trees import folders_of

_TEST_NAME = re.compile(
    r"""(?:test_.*|.*_tests?|tests?|unittest_.*)\.py
      | .*_test\.(?:go|rb|c|cc|cpp|js|ts|sh|lua) | .*_spec\.(?:rb|lua)
      | (?:.*[.-])?(?:test|spec)\.[cm]?[jt]sx? | test[_-].*\.(?:[cm]?js|c|cc|cpp|rb|sh|lua|R)
      | (?:.*[a-z0-9])?Tests?\.(?:java|kt|cs|php|cpp) | tests\.rs""",
    re.VERBOSE,
)
_SUPPORT_NAME = re.compile(r"conftest\.py|runtests\.py|.*\.snap")
_ALWAYS = {"__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testdata"}
# These may also be a package that a library offers, as Django's `test` is.
_USUALLY = {"test", "tests"}
_WITH_TESTS_IN_THEM = {"spec", "specs", "testing", "t", "e2e"}


# In test files.
_LARGE_SUITE, _MOST_RELATED = 50, 10


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.fullmatch(posixpath.basename(path)))


class TestFiles:
    """Tests and their data, old or new: `path in TestFiles(the project's paths)`."""

    __test__ = False

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._with_tests = folders_of(filter(is_named_as_test, paths))

    def __contains__(self, path: str) -> bool:
        is_support = _SUPPORT_NAME.fullmatch(posixpath.basename(path))
        in_folder = any(map(self._is_test_folder, folders_of([path])))
        return (
            bool(is_support) or in_folder or (is_named_as_test(path) and not self._is_offered(path))
        )

    def _is_test_folder(self, folder: str) -> bool:
        parent, name = posixpath.split(folder)
        if name in _USUALLY:
            return folder in self._with_tests or not self._is_package(parent)
        if name in _WITH_TESTS_IN_THEM:
            return not parent and (folder in self._with_tests or name == "t")
        return name in _ALWAYS

    def _is_offered(self, path: str) -> bool:
        """As Django's command `test.py` is, or Jinja's `tests.py`, in a project that has others."""
        folder, name = posixpath.split(path)
        has_own_folder = not self._with_tests.isdisjoint(_USUALLY)
        return name in ("test.py", "tests.py") and bool(folder) and has_own_folder

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self._paths


def focus_of(
    paths: Collection[str], tests: Collection[str], source: Collection[str]
) -> tuple[str, ...]:
    """Of a large suite: the tests that a commit changed, and those named after its source."""
    known = TestFiles(paths)
    runnable = {path for path in paths if path in known and _is_runnable(path)}
    if len(runnable) <= _LARGE_SUITE:
        return ()
    chosen = runnable.intersection(tests)
    # Data or a helper has changed, which the tests nearest to it use.
    for path in () if chosen else tests:
        for folder in sorted(folders_of([path]), key=len, reverse=True):
            if beside := {each for each in runnable if each.startswith(f"{folder}/")}:
                chosen |= beside
                break
    subjects = {_subject(path) for path in source}
    related = sorted(path for path in runnable - chosen if _subject(path) in subjects)
    return tuple(sorted({*chosen, *related[:_MOST_RELATED]}))


def _is_runnable(path: str) -> bool:
    """mocha and node:test run every script in their folder."""
    is_support = re.search(
        r"(^|/)_*(fixtures?|support|helpers?|utils?|mocks?|testdata)_*[/.]", path
    )
    return is_named_as_test(path) or bool(re.search(r"\.[cm]?[jt]s$", path) and not is_support)


def _subject(path: str) -> str:
    folder, name = posixpath.split(path)
    words = re.sub(r"^test_|_tests?$", "", name.partition(".")[0])
    return posixpath.basename(folder) if words in ("index", "__init__", "tests", "mod") else words
