"""Showing a page in a real Chromium, as a job."""

import io
import json
import os
import shutil
import sys
import weakref
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from proctor._core.errors import HarnessError, SetupError, missing_extra
from proctor._core.grade import Grade, Verdict
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.machine import usable_cores
from proctor._core.text import clip, decode, encode
from proctor._harness import browser as harness
from proctor._sandbox import open_sandbox
from proctor._sandbox.interpreter import find_interpreter
from proctor._verifiers.outcome import how_it_ended, limit_hit

SETTING = "PROCTOR_CHROMIUM"

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")
_DRIVER = Path(harness.__file__).with_name("driver.py")
_INSTALL = f"To install it: apt install chromium. Or set {SETTING} to a Chromium program."
# What the browser needs for itself, on top of the page's limits.
_OWN_SECONDS, _OWN_MB = 30, 1024


@dataclass(frozen=True)
class Seen:
    version: str
    text: str
    # CPU time.
    load_seconds: float
    errors: list[str]
    # The addresses that the page asked for.
    blocked: list[str]
    left: bool
    screenshot: bytes

    @property
    def is_blank(self) -> bool:
        from PIL import Image

        return Image.open(io.BytesIO(self.screenshot)).getcolors(1) is not None


class Browser:
    """A fresh Chromium for each page. Making one proves that it works."""

    def __init__(self, sandbox: Sandbox) -> None:
        if not (find_spec("playwright") and find_spec("PIL")):
            raise missing_extra("browser", "Grading HTML and SVG")
        self._chromium = _find_chromium()
        self._sandbox = sandbox
        self.in_sandbox = sandbox.confinement.backend == "bubblewrap"
        if not self.in_sandbox:
            # Chromium needs /proc and a socket, which Landlock cannot give it safely.
            self._sandbox = open_sandbox("none", workers=usable_cores())
            weakref.finalize(self, self._sandbox.close)
        self._own_sandbox = not self.in_sandbox
        self.version = self._prove()

    @property
    def confinement(self) -> str:
        if self.in_sandbox:
            return "Proctor's sandbox"
        return "Chromium's sandbox" if self._own_sandbox else "Chromium's rules for web pages alone"

    def show(self, page: str, limits: Limits) -> Seen | Grade:
        """What the page looked like, or the grade of one that hung or crashed."""
        execution = self._sandbox.run(self._job(page, limits))
        if b"started" not in execution.stdout:
            raise HarnessError(f"Chromium does not start: {_complaint(execution)}")
        if stopped := limit_hit(execution, limits, "The page"):
            return stopped
        seen = json.loads(execution.files.get("seen.json") or '{"crash": "the browser died"}')
        if "hung" in seen:
            spent = f"The page used more than {limits.cpu_seconds:g} s of CPU time"
            return Grade(Verdict.TIMEOUT, spent)
        if "crash" in seen:
            return Grade(Verdict.RUNTIME_ERROR, clip(f"The page crashed: {seen['crash']}", 400))
        return Seen(**seen, screenshot=execution.files["screenshot.png"])

    def _prove(self) -> str:
        try:
            seen = self.show("<p>It works</p>", Limits())
        except HarnessError as error:
            if not self._own_sandbox:
                raise SetupError(f"{error}. {_INSTALL}") from error
            # Chromium's sandbox refuses root, and needs the namespaces that bubblewrap does.
            self._own_sandbox = False
            return self._prove()
        if isinstance(seen, Grade):
            raise SetupError(f"Chromium fails on a plain page: {seen.message}. {_INSTALL}")
        if seen.is_blank:
            raise SetupError("Chromium has no font. To install one: apt install fonts-liberation")
        return seen.version

    def _job(self, page: str, limits: Limits) -> Job:
        options = {
            "chromium": str(self._chromium),
            "own_sandbox": self._own_sandbox,
            "cpu_seconds": limits.cpu_seconds,
        }
        folder = self._chromium.resolve().parent
        installation = folder if (folder / "icudtl.dat").exists() else self._chromium
        return Job(
            (sys.executable, _DRIVER.name, json.dumps(options)),
            {_DRIVER.name: _DRIVER.read_bytes(), "page.html": encode(page)},
            limits=replace(
                limits,
                # Drawing without a GPU takes every core.
                cpu_seconds=_OWN_SECONDS + limits.cpu_seconds * usable_cores(),
                wall_seconds=_OWN_SECONDS + 2 * limits.cpu_seconds,
                memory_mb=_OWN_MB + limits.memory_mb,
            ),
            readable=(*find_interpreter(None).readable, str(installation), "/etc/chromium.d"),
            fetch=("seen.json", "screenshot.png"),
        )


def _find_chromium() -> Path:
    chosen = os.environ.get(SETTING)
    found = next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None)
    if found is None:
        problem = f"{SETTING} names no program" if chosen else "Chromium is not on PATH"
        raise SetupError(f"Cannot grade HTML or SVG: {problem}. {_INSTALL}")
    return Path(found).absolute()


def _complaint(execution: Execution) -> str:
    lines = decode(execution.stderr).splitlines()
    telling = [line for line in lines if "[err]" in line] or [x for x in lines if "Error" in x]
    return clip(telling[-1].strip(), 400) if telling else f"it {how_it_ended(execution)}"
