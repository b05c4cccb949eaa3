"""PHP. A test fails by `assert`, by throwing, or by a non-zero exit."""

from typing import ClassVar

from proctor._languages.language import Language

_DRIVER = """\
<?php
function NAME($status = 0) {
    fwrite(STDERR, $status === 0 ? "TOKEN\\n" : "The tests ended with: $status\\n");
    exit($status === 0 ? 0 : 1);
}
require "solution.php";
require "tests.php";
NAME();
"""
# The packaged settings turn assertions off, and print errors among the output or not at all.
_SETTINGS = ("zend.assertions=1", "display_errors=stderr", "log_errors=0", "memory_limit=-1")


class Php(Language):
    names = ("php",)
    extension = ".php"
    signs = r"<\?php|\bthrow new \\?Exception\("
    run = ("php", *(f"-d{setting}" for setting in _SETTINGS), "{source}")
    paths = ("/etc/php*",)
    self_test = '<?php echo "{text}";'
    install = "sudo apt install php-cli php-mbstring"
    driver = _DRIVER
    empty_function = "<?php function {name}() {} ?>"
    rewrites: ClassVar = {r"\A(?!\s*<\?php)": "<?php ", r"(?<![\w>$:])(?:exit|die)\s*\(": "NAME("}
    failed_test = r"Uncaught (?P<test>(?:\w*Exception|Assert).*) in \S*/tests\.php|^The tests.*"
    errors: ClassVar = {
        "compile_error": r"^Parse error.*",
        "memory_limit": r"^Fatal error: Out of memory",
        "runtime_error": r"^Fatal error: .*",
    }
    libraries: ClassVar = {"mb_": ('<?php mb_strlen("");', "sudo apt install php-mbstring")}
    grammar = "tree_sitter_php:language_php_only"
    nodes: ClassVar = {
        "header": "php_tag declare_statement namespace_definition",
        "import": "namespace_use_declaration",
        "function": "function_definition",
        "type": "class_declaration interface_declaration trait_declaration enum_declaration",
        "variable": "const_declaration assignment_expression",
        "wrapper": "expression_statement",
    }

    def fit(self, code: str, block: str) -> str:
        """A fence already says that its text is PHP, so replies often leave the tag out."""
        return code if "<?php" in code or "<?=" in code else f"<?php\n{code}"
