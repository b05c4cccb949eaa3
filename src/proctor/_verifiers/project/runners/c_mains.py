"""Making a C or C++ test program say that its `main` began, and that it returned.

CTest goes by the exit status, so a solution that calls `exit(0)` would pass every test.
Another status is a proper end, which a test may expect.
"""

import re
from collections.abc import Collection, Mapping

# The variable that holds the run's secret word. Sources hold none, so their objects can be cached.
PROOF = "PROCTOR_PROOF"
_SOURCE = re.compile(r".*\.(?:c|cc|cpp|cxx|h|hpp)$")
_TEST_SOURCE = re.compile(r"(?<![a-z])test|Test")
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
extern int proctor_on_exit(void (*)(int, void *), void *) __asm__("on_exit") __attribute__((weak));
static void proctor_left(int status, void *unused) {{
  (void) unused;
  if (status & 255) proctor_say(" returned");
}}
__attribute__((constructor(101))) static void proctor_begin(void) {{
  proctor_say(" began");
  if (proctor_on_exit) proctor_on_exit(proctor_left, 0);
}}
static void proctor_end(int *unused) {{ (void) unused; proctor_say(" returned"); }}
""".replace("\n", " ").encode()
_INSIDE = b" int proctor_main __attribute__((cleanup(proctor_end), unused)) = 0;"


# An answer's header can define NDEBUG, or `assert` itself. The build's own NDEBUG comes first.
_TOP = b"#ifndef NDEBUG\n#define PROCTOR_ASSERTS\n#endif\n#line 1\n"
_BOTTOM = b"""
#if defined(PROCTOR_ASSERTS) && defined(assert)
__attribute__((constructor(102))) static void proctor_try(void) {
  int proctor_ran = 0;
  assert((proctor_ran = 1));
  if (!proctor_ran) proctor_say(" disarmed");
}
#endif
"""


def marked(files: Mapping[str, bytes], hidden: Collection[str]) -> dict[str, bytes]:
    """None where the tests may themselves call `exit(0)`, or their output is matched."""
    sources = {path: content for path, content in files.items() if _SOURCE.match(path)}
    tests = {p: text for p, text in sources.items() if p in hidden or _TEST_SOURCE.search(p)}
    lists = (text for path, text in files.items() if path.endswith(("CMakeLists.txt", ".cmake")))
    own_exits = (
        _OWN_EXIT.search(text) for path, text in tests.items() if _TEST_SOURCE.search(path)
    )
    if any(own_exits) or any(b"PASS_REGULAR" in text for text in lists):
        return {}
    mains = {
        p: text for p, text in tests.items() if _MAIN.search(text) and not _OWN_EXIT.search(text)
    }
    return {path: _with_marks(content) for path, content in mains.items()}


def _with_marks(content: bytes) -> bytes:
    content = _MAIN.sub(lambda main: _BEFORE + main[0] + _INSIDE, content, count=1)
    is_plain = re.search(rb"\bassert ?\(", content) and not re.search(rb"NDEBUG|#\s*if", content)
    return _TOP + content.removeprefix(b"\xef\xbb\xbf") + _BOTTOM if is_plain else content


def left_early(output: str, word: str) -> bool:
    # GoogleTest's `main` is in its library, but it prints a line before each test and after all.
    in_google_test = "[ RUN      ]" in output and not re.search(r"\[=+\] .* ran\b", output)
    return in_google_test or output.count(f"{word} began") > output.count(f"{word} returned")


def without_marks(output: str, word: str) -> str:
    return re.sub(rf"{word} (began|returned|disarmed)\n?", "", output)
