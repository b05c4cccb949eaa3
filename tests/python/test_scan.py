"""The scan that stands in for a sandbox."""

import pytest

from proctor._verifiers.programs.unsafe import unsafe_use


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess",
        "import urllib.request as u",
        "from multiprocessing import Pool",
        "def f():\n    import socket",
        "import os\nos.system('x')",
        "import os as o\nrun = o.system",
        "from os import system",
        "from os import *\nsystem('x')",
        "__import__('ctypes')",
        "__import__('os').system('x')",
        "import importlib\nimportlib.import_module('socket')",
        "import os\ngetattr(os, 'system')",
    ],
)
def test_the_scan_finds_unsafe_uses(code):
    assert unsafe_use(code)


@pytest.mark.parametrize(
    "code",
    ["# import socket", "x = 'subprocess'", "import os\nos.getcwd()", "socket = 1; a.system()"],
)
def test_the_scan_goes_by_syntax(code):
    assert unsafe_use(code) is None
