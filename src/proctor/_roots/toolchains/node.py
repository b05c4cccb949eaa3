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
        for path in (
            *root.glob("[!@.]*"),
            *root.glob("@*/*"),
            *root.glob(".bin"),
            *root.glob(".pnpm"),
        )
    )
    return {f"node_modules/{name}": str(path) for name, path in found}


def project_links(project: Path) -> dict[str, str]:
    """For each `node_modules` of an installed project. Its own packages stay relative links."""
    links = {}
    for folder, inner, _ in os.walk(project):
        if "node_modules" in inner:
            inner.remove("node_modules")
            for name, target in package_links(Path(folder, "node_modules")).items():
                is_own = (
                    os.path.islink(target) and "node_modules" not in Path(target).resolve().parts
                )
                path = Path(folder, name).relative_to(project)
                links[str(path)] = os.readlink(target) if is_own else target
    return links
