"""Lua. Tests may be bare statements or luaunit."""

from typing import ClassVar

from proctor._languages.language import Language

# One chunk, so that the tests see the solution's locals. Only their `os.exit` proves an end.
_DRIVER = """\
local exit, failed = os.exit, false
local function finish(status)
  io.stderr:write("TOKEN\\n")
  exit(not failed and (status == nil or status))
end
local function read(name) return io.open(name):read("*a") end
local tests = read("tests.lua")
if tests:find("luaunit") then  -- Its failures count even if the tests do not exit with them.
  local runner = require("luaunit").LuaUnit
  local ended = runner.endSuite
  function runner:endSuite() ended(self); failed = failed or self.result.notSuccessCount > 0 end
end
local code = read("solution.lua"):gsub("^#", "--")
local chunk, mistake = load(code .. "\\n;function NAME(os) " .. tests .. "\\nend", "@solution.lua")
if not chunk then error(mistake, 0) end
chunk()
NAME(setmetatable({exit = finish}, {__index = os}))
finish()
"""


class Lua(Language):
    names = ("lua",)
    extension = ".lua"
    signs = r"\bluaunit\b|\blocal function\b|\bthen error\("
    run = ("lua", "{source}")
    alternatives: ClassVar = {"lua": ("lua5.4", "lua5.3", "lua")}
    version_flag = "-v"
    self_test = 'print("{text}")'
    install = "sudo apt install lua5.4 lua-unit"
    driver = _DRIVER
    empty_function = "function {name}() end"
    negation = "not "
    missing_package = (r"module '(\w+)' not found", 'require("{name}")')
    failed_test = r"(?P<test>expected: .*)|^.*(?=\nstack traceback:\n.* function 'assert')"
    errors: ClassVar = {
        "compile_error": r"\w+\.lua:\d+: .* near .*",
        "memory_limit": r"not enough memory",
        "runtime_error": r"\w+\.lua:\d+: .*",
    }
    libraries: ClassVar = {"luaunit": ('require("luaunit")', "sudo apt install lua-unit")}
    grammar = "tree_sitter_lua:language"
    nodes: ClassVar = {
        "function": "function_declaration",
        "variable": "variable_declaration assignment_statement",
        # A module's last line would end the chunk before its tests.
        "demo": "return_statement",
    }
    block_end = "end"
