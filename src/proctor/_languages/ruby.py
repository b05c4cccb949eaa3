"""Ruby. Tests may be bare statements, test/unit or minitest."""

from typing import ClassVar

from proctor._languages.language import Language

# The runners test in exit handlers of their own, and the first to be set is the last to run.
_DRIVER = """\
at_exit do
  places = $!&.backtrace || []
  own_end = $!.nil? || $!.is_a?(SystemExit) && places.none?(/solution\\.rb/)
  STDERR.puts "TOKEN" if own_end && ($!.nil? || $!.success? || places[0].start_with?("tests.rb"))
end
$0 = "tests.rb"
%w[solution.rb tests.rb].each { |file| eval(File.read(file), TOPLEVEL_BINDING, file) }
"""


class Ruby(Language):
    names = ("ruby", "rb")
    extension = ".rb"
    signs = r"(?m)\b(assert_equal|Minitest::|Test::Unit)|^\s*(raise|fail|abort)\b.* unless "
    run = ("ruby", "{source}")
    self_test = 'puts "{text}"'
    install = "sudo apt install ruby ruby-test-unit"
    driver = _DRIVER
    empty_function = "def {name}(*) end"
    missing_package = (r"cannot load such file -- (\w+)", 'require "{name}"')
    failed_test = (
        r"^(?: +\d+\) )?Failure:\s(?P<test>.*)|^tests\.rb:.*(?:RuntimeError|unhandled exception).*"
    )
    errors: ClassVar = {
        "compile_error": r"^.*\(SyntaxError\)|^main\.rb:\d+: (?:syntax error|unterminated).*",
        "memory_limit": r"failed to allocate memory",
        "runtime_error": r"^\w+\.rb:\d+:in .*|\bError:\s.*",
    }
    libraries: ClassVar = {
        "test/unit": ('require "test/unit"', "sudo apt install ruby-test-unit"),
        "minitest": ('require "minitest"', "sudo apt install ruby-minitest"),
    }
    grammar = "tree_sitter_ruby:language"
    nodes: ClassVar = {
        "function": "method singleton_method",
        "type": "class module",
        "variable": "assignment",
    }
    patterns: ClassVar = {
        "import": r"require\b(?!.*(?:test|rspec))",
        "demo": r"(?!def ).*(?:\b(?:gets|ARGV|__FILE__)\b|< (?:Minitest|Test)::)",
    }
    block_end = "end"
