"""One of Exercism's exercises as a project, set as Aider's benchmark sets it."""

import posixpath
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from proctor._core.project import Environment, Project
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._tasks.project_prompt import listing
from proctor._trees.globs import matches
from proctor._trees.trees import tree_of

TRACKS = {
    "cpp": Project("cmake", ("-DEXERCISM_RUN_ALL_TESTS=1",)),
    "go": Project("go"),
    "java": Project("junit"),
    "javascript": Project("jest"),
    "python": Project("pytest"),
    "rust": Project("cargo", ("--test", "*", "--", "--include-ignored")),
}
_NPM = Environment(
    npm=(
        *("@babel/core@7.25.2", "@exercism/babel-preset-javascript@0.2.1"),
        *("babel-jest@29.7.0", "core-js@3.37.1", "jest@29.7.0"),
    )
)
# A pattern in the test files, and what replaces it. The benchmark leaves other skips as they are.
_SKIPS = {"java": (r"@Disabled\([^)]*\)\s*\n", ""), "javascript": (r"\bxtest\(", "test(")}
_UNUSED = ("gradle*", "build", "target", "LICENSE", "benches")
_JAVA_SOURCES, _JAVA_EXAMPLES = "src/main/java/", ".meta/src/reference/java/"
_SECONDS = 180
_REQUEST = """\
Do this exercise by changing {files}. Tests that you cannot see rely on the names of the \
functions and classes that are there, so keep those names. Use the standard library, and no \
package that would have to be installed."""
# The track's build runs all tests as its last step. This gives CTest each of Catch's in its place.
_CTEST = """
enable_testing()
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/cases.cmake)
"""
_CASES = r"""
execute_process(COMMAND ./NAME --list-test-names-only OUTPUT_VARIABLE names)
string(REGEX MATCHALL "[^\n]+" names "${names}")
foreach(name IN LISTS names)
  string(REGEX REPLACE "[][,\\\"~]" "\\\\\\0" pattern "${name}")
  add_test("${name}" ./NAME --warn NoTests "${pattern}")
endforeach()
"""


@dataclass(frozen=True)
class _Listed:
    solution: tuple[str, ...]
    test: tuple[str, ...]
    example: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Config:
    files: _Listed
    blurb: str = ""


def exercise_task(language: str, name: str, given: Mapping[str, bytes]) -> Task:
    """Raises ValueError."""
    # As git may check them out on Windows.
    texts = {
        path: decode(content).removeprefix("\ufeff").replace("\r\n", "\n")
        for path, content in sorted(given.items())
    }
    config = _config(texts)
    solution = [p for p in config.files.solution if p not in ("Cargo.toml", "CMakeLists.txt")]
    used = {p: text for p, text in texts.items() if p[0] != "." and not matches(p, _UNUSED)}
    if language in _SKIPS:
        used |= {path: re.sub(*_SKIPS[language], texts[path]) for path in config.files.test}
    if language == "cpp":
        used |= _with_ctest(name, used.get("CMakeLists.txt", ""))
    # Java's answers may add classes, and some of its references do.
    edit = [f"{_JAVA_SOURCES}*.java"] if language == "java" else solution
    parts = ("introduction", "instructions", "instructions.append")
    story = filter(None, (texts.get(f".docs/{part}.md", "").strip() for part in parts))
    return Task(
        id=f"{language}/{name}",
        prompt="\n\n".join([*story, "---", _REQUEST.format(files=", ".join(solution))]),
        language=language,
        reference=_reference(solution, config.files.example, texts),
        timeout=_SECONDS,
        tags=(language,),
        files=tree_of({p: encode(text) for p, text in used.items() if matches(p, edit)}),
        project=replace(
            TRACKS[language],
            hidden=tree_of({p: encode(text) for p, text in used.items() if not matches(p, edit)}),
            edit=tuple(edit),
            show=tuple(solution),
            refactoring=config.blurb.startswith("Refactor"),
        ),
        environment=_NPM if language == "javascript" else None,
        show_tests=True,
    )


def _config(texts: Mapping[str, str]) -> _Config:
    from pydantic import TypeAdapter, ValidationError

    if lacking := sorted({".meta/config.json", ".docs/instructions.md"} - texts.keys()):
        raise ValueError(f"has no {lacking[0]}")
    try:
        config = TypeAdapter(_Config).validate_json(texts[".meta/config.json"])
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ValueError(f"has a fault in .meta/config.json: {where}{first['msg']}") from None
    listed = (*config.files.solution, *config.files.test, *config.files.example)
    if lacking := [path for path in listed if path not in texts]:
        raise ValueError(f"has no {lacking[0]}, which .meta/config.json lists")
    return config


def _with_ctest(name: str, lists: str) -> dict[str, str]:
    # The build takes its files' names from its folder's.
    lists = re.sub(r"get_filename_component\(exercise .*", lambda _: f"set(exercise {name})", lists)
    lists = re.sub(r"add_custom_target\(test_.*", "", lists)
    return {"CMakeLists.txt": lists + _CTEST, "cases.cmake": _CASES.replace("NAME", name)}


def _reference(
    solution: list[str], examples: Sequence[str], texts: Mapping[str, str]
) -> str | None:
    """None where it needs crates that an answer may not use, and so shows nothing of the task."""
    own, given = (
        _crates(texts.get(path, "")) for path in (".meta/Cargo-example.toml", "Cargo.toml")
    )
    if any(re.search(rf"\b{crate}::", texts[path]) for crate in own - given for path in examples):
        return None
    by_suffix = {posixpath.splitext(path)[1]: texts[path] for path in examples}
    files = {
        path.replace(_JAVA_EXAMPLES, _JAVA_SOURCES): text
        for path, text in texts.items()
        if path.startswith(_JAVA_EXAMPLES)
    } or {p: by_suffix[s] for p in solution if (s := posixpath.splitext(p)[1]) in by_suffix}
    return listing(files) or None


def _crates(manifest: str) -> set[str]:
    return {name.replace("-", "_") for name in tomllib.loads(manifest).get("dependencies", {})}
