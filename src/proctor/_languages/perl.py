"""Perl. Tests may be bare statements, Test::More or Test::Deep."""

from typing import ClassVar

from proctor._languages.language import Language

# One file, so that the tests see the solution's lexicals. END blocks run from last to first, so
# this one sees the status that Test::More sets, and not one that the solution sets.
_DRIVER = """\
BEGIN { *CORE::GLOBAL::exit = sub (;$) { $::NAME = (caller)[1] eq "tests.pl"; CORE::exit(shift) } }
#line 1 "solution.pl"
SOLUTION
;END { print STDERR $? ? "The tests ended with status $?\\n" : "TOKEN\\n" if $::NAME }
#line 1 "tests.pl"
TESTS
;$::NAME = 1;
"""


class Perl(Language):
    names = ("perl", "pl")
    extension = ".pl"
    signs = r"\buse (Test::|strict)|\bmy [$@%(]|\bor die\b"
    run = ("perl", "{source}")
    version_flag = '-eprint "perl $^V"'
    self_test = 'print "{text}\\n";'
    install = "sudo apt install perl libtest-deep-perl"
    driver = _DRIVER
    empty_function = "sub {name} { undef }"
    missing_package = (r"you may need to install the ([\w:]+) module", "use {name};")
    failed_test = r"^# +Failed test.*|^The tests ended with status.*|^.* at tests\.pl line \d+\.$"
    errors: ClassVar = {
        "compile_error": r"^(?:syntax error|Global symbol|Missing right|Can't find string) .*",
        "memory_limit": r"^Out of memory",
        "runtime_error": r"^.* at \w+\.pl line \d+.*",
    }
    libraries: ClassVar = {"Test::Deep": ("use Test::Deep;", "sudo apt install libtest-deep-perl")}
    grammar = "tree_sitter_perl:language"
    nodes: ClassVar = {
        "import": "use_statement use_version_statement",
        "function": "subroutine_declaration_statement",
        "type": "package_statement",
        "variable": "assignment_expression variable_declaration",
        "wrapper": "expression_statement",
        "demo": "eof_marker data_section",
    }
    patterns: ClassVar = {"demo": r"use Test::More|done_testing|exit\b"}
