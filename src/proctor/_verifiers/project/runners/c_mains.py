"""Making a C or C++ test program say that its `main` began, and that it returned.

CTest goes by the exit status, so a solution that calls `exit(0)` would pass every test.
"""

import re
from collections.abc import Mapping

# The variable that holds the run's secret word. Sources hold none, so their objects can be cached.
PROOF = "PROCTOR_PROOF"
_TEST_SOURCE = re.compile(r"(?:(?<![a-z])test|Test).*\.(?:c|cc|cpp|cxx|h|hpp)$")
_MAIN = re.compile(rb"^[ \t]*int\s+main\s*\([^(){};]*\)\s*\{", re.MULTILINE)
_OWN_EXIT = re.compile(rb"(?<![\w.>])_?[eE]xit\s*\((?!\s*(?:-?[1-9]\d*|EXIT_FAILURE)\s*\))")
# On one line, which keeps the compiler's line numbers, and with no header.
_BEFORE = f"""\
extern char *proctor_getenv(const char *) __asm__("getenv");
extern int proctor_print(int, const char *, ...) __asm__("dprintf");
static void proctor_say(const char *what) {{
  const char *word = proctor_getenv("{PROOF}");
  if (word) proctor_print(2, "%s%s\\n", word, what);
}}
__attribute__((constructor(101))) static void proctor_begin(void) {{ proctor_say(" began"); }}
static void proctor_end(int *unused) {{ (void) unused; proctor_say(" returned"); }}
""".replace("\n", " ").encode()
_INSIDE = b" int proctor_main __attribute__((cleanup(proctor_end), unused)) = 0;"


def marked(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Unchanged where the tests may themselves call `exit(0)`, or their output is matched."""
    tests = {path: content for path, content in files.items() if _TEST_SOURCE.search(path)}
    lists = (text for path, text in files.items() if path.endswith(("CMakeLists.txt", ".cmake")))
    if any(map(_OWN_EXIT.search, tests.values())) or any(b"PASS_REGULAR" in text for text in lists):
        return dict(files)
    return dict(files) | {
        path: _MAIN.sub(lambda main: _BEFORE + main[0] + _INSIDE, content, count=1)
        for path, content in tests.items()
    }


def left_early(output: str, word: str) -> bool:
    # GoogleTest's `main` is in its library, but it prints a line before each test and after all.
    in_google_test = "[ RUN      ]" in output and not re.search(r"\[=+\] .* ran\b", output)
    return in_google_test or output.count(f"{word} began") > output.count(f"{word} returned")


def without_marks(output: str, word: str) -> str:
    return re.sub(rf"{word} (began|returned)\n?", "", output)
