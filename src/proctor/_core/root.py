"""What a sandbox's jobs see: this machine's toolchains, with an environment, or an image."""

import os
from dataclasses import dataclass
from pathlib import Path

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class Image:
    """A container image, unpacked."""

    # As the task names it.
    name: str
    root: str
    env: tuple[tuple[str, str], ...] = ()
    # Of one that is run as a whole system: a JSON file of the owners and modes that `root` lacks.
    owners: str | None = None
    user: str = ""
    workdir: str = ""
    entrypoint: tuple[str, ...] = ()


@dataclass(frozen=True)
class Root:
    # With one, jobs see none of this machine's programs or files.
    image: Image | None = None
    # An environment's own interpreter, and a virtual environment of it.
    python: str | None = None
    venv: Path | None = None
    # The tools that install a Python project, where it is one to be installed.
    build_tools: Path | None = None
    # A folder with a project's `node_modules`, in the places that they have in the project.
    node_project: Path | None = None
    # An environment's own Go.
    go: Path | None = None
    # What every job gets: folders to read, the start of its PATH, variables, and links.
    readable: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    # It changes whenever a part is built anew.
    builds: tuple[tuple[str, float], ...] = ()

    def variables(self, own: dict[str, str], python: str) -> dict[str, str]:
        """A job's own, with the environment's."""
        usual = os.pathsep.join((os.path.dirname(python), *SYSTEM_PATH))
        merged = own | dict(self.env)
        merged["PATH"] = os.pathsep.join((*self.path, own.get("PATH", usual)))
        if "NODE_PATH" in own and merged["NODE_PATH"] != own["NODE_PATH"]:
            merged["NODE_PATH"] += os.pathsep + own["NODE_PATH"]
        return merged
