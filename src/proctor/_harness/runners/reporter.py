"""Tells Proctor of each test as it ends. Like its neighbours, it runs on Python 3.6 and later."""

import json
import os
import sys

_REPORT_FD = 3
_CHARACTERS = 2000
PROJECT = os.getcwd() + "/"


class Reporter:
    def __init__(self) -> None:
        self._token, self._pid = sys.stdin.read(), os.getpid()
        self._file = os.fdopen(os.dup(_REPORT_FD), "w")
        os.close(_REPORT_FD)
        # The test that is running.
        self.current = ""

    def say(self, event: str, name: str = "", message: str = "") -> None:
        if os.getpid() == self._pid:
            line = _to_json([event, name, message[-_CHARACTERS:]])
            self._file.write(self._token + " " + line + "\n")
            self._file.flush()


def add_project_to_path() -> None:
    is_src_layout = os.path.isdir("src") and not os.path.exists("src/__init__.py")
    sys.path[:0] = map(os.path.abspath, [".", "src"] if is_src_layout else ["."])


_to_json = json.JSONEncoder().encode
