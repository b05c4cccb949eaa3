"""An interpreter or a compiler that this machine lacks, from conda-forge."""

import json
import os
import platform
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from proctor._core.requirements import Package
from proctor._core.root import Root
from proctor._roots.installer import Installer, InstallOptions
from proctor._roots.lent import fetched
from proctor._roots.prepared import Installed

_INSTALL = """
import asyncio, os, sys
sys.path.append(sys.argv[1])
import rattler

async def main(channel, spec):
    gateway = rattler.Gateway(cache_dir=os.path.abspath("downloads/index"))
    found = rattler.VirtualPackage.detect()
    records = await rattler.solve([channel], [spec], gateway=gateway, virtual_packages=found)
    print("Installing", len(records), "packages", flush=True)
    places = map(os.path.abspath, ("prefix", "downloads/packages"))
    await rattler.install(records, next(places), cache_dir=next(places), show_progress=False)

try:
    asyncio.run(main(*sys.argv[2:]))
except Exception as error:
    sys.exit(str(error))
os._exit(0)
"""


_COMPILE = "import compileall, os; compileall.compile_dir(os.path.dirname(os.__file__), quiet=2)"


class Conda(Installer):
    kind = "conda"

    def __init__(self, name: str, version: str, program: str) -> None:
        self._spec = f"{name} {version}.*"
        super().__init__([Package(name, version, True)], platform.machine())
        self.title = f"{program.capitalize()} {version}"
        self.program = self.folder / "prefix" / "bin" / program

    def added_to(self, root: Root) -> Root:
        if self.program.name == "go":
            return replace(root, go=self.program, readable=(*root.readable, str(self.folder)))
        return replace(root, python=str(self.program))

    def _install(self, install: InstallOptions) -> Installed:
        library = fetched("py-rattler", ">=0.15,<1", f"Install {self.title}, and put it on PATH.")
        mirror = os.environ.get("CONDA_CHANNEL_ALIAS", "").rstrip("/")
        channel = f"{mirror}/conda-forge" if mirror else "conda-forge"
        self._run(install, sys.executable, "-I", "-B", "-c", _INSTALL, library, channel, self._spec)
        shutil.rmtree(self.folder / "downloads")
        if self.program.name == "python":
            # Its package has little bytecode, and no job can add any.
            self._run(install, self.program, "-I", "-S", "-B", "-W", "ignore", "-c", _COMPILE)
        records = map(Path.read_bytes, (self.folder / "prefix" / "conda-meta").glob("*.json"))
        versions = (f"{each['name']}={each['version']}" for each in map(json.loads, records))
        return Installed(self.folder, tuple(sorted(versions)))

    def _is_progress(self, line: str) -> bool:
        return line.startswith("Installing ")
