"""R. Tests may be bare statements, such as `stopifnot`, or testthat."""

from typing import ClassVar

from proctor._languages.language import WAYS_TO_FAIL, Language

_DRIVER = """\
NAME <- function(save = "no", status = 0, ...) {
    message(if (status == 0) "TOKEN" else paste("The tests ended with status", status))
    base::quit("no", status)
}
tryCatch({ source("solution.r"); source("tests.r") }, error = function(error) {
    message(as.character(error))
    base::quit("no", 1)
})
NAME()
"""
_ASSIGNS = r"([\w.]+) *(?:<<?-|=)"


class R(Language):
    names = ("r", "rscript")
    extension = ".r"
    signs = r"\bstopifnot\(|<- function\b|\btest_that\("
    run = ("Rscript", "--vanilla", "{source}")
    paths = ("/etc/R",)
    # A BLAS thread for each core would count against the CPU limit.
    env: ClassVar = {"OMP_NUM_THREADS": "1", "TZ": "UTC"}
    self_test = 'cat("{text}")'
    install = "sudo apt install r-base-core"
    driver = _DRIVER
    # An empty function gives NULL, which passes any `stopifnot(x == 3)`. The decoy catches that.
    ways_to_fail = WAYS_TO_FAIL
    missing_package = (r"there is no package called .([\w.]+)", "library({name})")
    rewrites: ClassVar = {r"(?<![\w.$:])(?:quit\(|q\((?=status|save|.no))": "NAME("}
    failed_test = (
        r"^Error.*?: (?P<test>.*not (?:all )?TRUE|Test failed.*)"
        r"|^Error in eval\(ei, envir\): (?!could not find).*|^The tests ended.*"
    )
    errors: ClassVar = {
        "compile_error": r"(?:^Error|\w\.r:\d+:\d+): unexpected .*",
        "memory_limit": r"cannot allocate .*",
        "runtime_error": r"^Error\b.*(?:\n  .*)?",
    }
    libraries: ClassVar = {"testthat": ("library(testthat)", "sudo apt install r-cran-testthat")}
    # R's tree-sitter grammar is not packaged for Python.
    patterns: ClassVar = {
        "comment": r"#.*",
        "import": r"(?:library|require)\(",
        "function": rf"{_ASSIGNS}\s*(?:function\b|\\\()",
        "variable": _ASSIGNS,
    }
