"""Finding Node.js, and the packages that are installed for the whole machine."""

import os
from pathlib import Path

from proctor._roots.toolchains.toolchain import Toolchain, ask, locate


def node_toolchain() -> Toolchain:
    """Its `folders` are those of the packages."""
    path, version = ask(locate("node"), "-p", r"process.execPath + '\n' + process.version").split(
        "\n"
    )
    node = Path(path)
    listed = os.environ.get("NODE_PATH", "").split(os.pathsep)
    usual = (f"{node.parents[1]}/lib/node_modules", "/usr/local/lib/node_modules")
    roots = (Path(p).resolve() for p in (*listed, *usual, "/usr/share/nodejs") if p)
    packages = tuple(root for root in roots if root.is_dir())
    env = {"NODE_PATH": os.pathsep.join(map(str, packages)), "OPENSSL_CONF": os.devnull}
    return Toolchain(f"node {version}", {"node": node}, packages, env)


def package_links(*roots: Path) -> dict[str, str]:
    """`import` looks only in a `node_modules` above the code, where tools also write caches."""
    found = (
        (path.relative_to(root), path)
        for root in reversed(roots)
        for path in (*root.glob("[!@.]*"), *root.glob("@*/*"), *root.glob(".bin"))
    )
    return {f"node_modules/{name}": str(path) for name, path in found}
