"""A Node project's `node_modules`, beside a copy of its manifests."""

import json
import posixpath
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from proctor._cache.builds import cached
from proctor._core.errors import SetupError
from proctor._core.files import Files
from proctor._core.project import Source
from proctor._core.root import Root
from proctor._core.text import decode
from proctor._roots.installer import InstallOptions
from proctor._roots.npm import Npm
from proctor._roots.prepared import Installed
from proctor._roots.projects.manifests import lay_out, manifests_in
from proctor._roots.sharing import share_files
from proctor._trees.checkouts import PROJECT

_PLACE = re.compile(r"""(?:\b(?:file|link|portal):|(?<=["']))((?:\.\./|(?<=:)[/~])[^\s"']*)""")
# Its other settings can name programs to run, and folders to write in.
_PNPM_SETTINGS = re.compile(
    r"(?:packages|catalogs?|overrides|patchedDependencies|packageExtensions|autoInstallPeers"
    r"|peerDependencyRules|ignoredOptionalDependencies|shamefullyHoist|publicHoistPattern):"
)
_PNPM_BY_LOCK = {"5": "7", "6": "8"}
_NEWEST_PNPM = "10"


class NodeProject(Npm):
    def __init__(self, source: Source) -> None:
        super().__init__((), source.manifests)
        self._source, self._project = source, self.folder / PROJECT
        self.title = f"the project's dependencies for {self.node.version.partition('.')[0]}"

    def added_to(self, root: Root) -> Root:
        root = self._with_node(root, self._project / "node_modules")
        return replace(root, node_project=self._project)

    def _install(self, install: InstallOptions) -> Installed:
        installed = self._fill(install)
        share_files(self._project, self.folder.parent.glob(f"{self.kind}-*/{PROJECT}"))
        return installed

    def _fill(self, install: InstallOptions) -> Installed:
        files = manifests_in(self._source.files, ["node"])
        if "package.json" not in files:
            raise SetupError(f"Cannot build {self.title}, as it has no package.json.")
        self._check_trust(_places_outside(files), install)
        files = {path: _without_hooks(path, content) for path, content in files.items()}
        lay_out(files, self._project)
        if "pnpm-lock.yaml" in files:
            return self._with_pnpm(install, decode(files["pnpm-lock.yaml"]))
        is_locked = not files.keys().isdisjoint({"package-lock.json", "npm-shrinkwrap.json"})
        # npm takes versions from yarn's lock, whose addresses are of yarn's own mirror.
        fresh = ["install", *["--replace-registry-host=always"] * ("yarn.lock" in files)]
        fresh += [f"--before={self._source.date}"] if self._source.date else []
        # A lock may have fallen behind its manifest, and older projects ignored their peers.
        *first, last = [*[["ci"]] * is_locked, fresh, [*fresh, "--legacy-peer-deps"]]
        for arguments in first:
            with suppress(SetupError):
                self._npm(install, self._project, *arguments)
                return self._installed(self._project, install)
        self._npm(install, self._project, *last)
        return self._installed(self._project, install)

    def _with_pnpm(self, install: InstallOptions, lock: str) -> Installed:
        format = re.search(r"lockfileVersion: ['\"]?(\d+)", lock)
        major = _PNPM_BY_LOCK.get(format[1] if format else "", _NEWEST_PNPM)

        def fetch(folder: Path) -> None:
            (folder / "package.json").write_text(json.dumps({"dependencies": {"pnpm": major}}))
            self._npm(replace(install, allow_scripts=False), folder, "install")

        pnpm = cached("pnpm", major, fetch) / "node_modules" / "pnpm" / "bin" / "pnpm.cjs"
        self._run(
            install,
            *(self.node.programs["node"], pnpm, "install", "--frozen-lockfile", "--prod=false"),
            *("--ignore-pnpmfile", "--reporter=append-only", "--package-import-method=copy"),
            *(() if install.allow_scripts else ("--ignore-scripts",)),
            env={"CI": "true"},
            cwd=self._project,
        )
        stored = (self._project / "node_modules" / ".pnpm").glob("*@*")
        versions = {each.name.partition("_")[0].replace("+", "/") for each in stored}
        return Installed(self.folder, tuple(sorted(versions)))


def _places_outside(files: Files) -> list[str]:
    """A package manager reads and writes wherever a manifest points."""
    found = []
    for path, content in files.items():
        is_lock, text = "lock" in path, decode(content)
        # Scripts name places too, and pnpm's links are relative to the package that has them.
        text = re.sub(
            r'"scripts":\s*\{[^}]*\}|\blink:\.\S*' if is_lock else r'"scripts":\s*\{[^}]*\}',
            "",
            text,
        )
        if not path.endswith(".patch") and not re.search(
            r"(^|/)(tests?|fixtures|examples?)/", path
        ):
            places = (
                posixpath.join(posixpath.dirname(path), each) for each in _PLACE.findall(text)
            )
            found += [
                p for p in places if posixpath.normpath(p).startswith(("..", "/")) or "~" in p
            ]
    return found


def _without_hooks(path: str, content: bytes) -> bytes:
    """Its own scripts would run here, unconfined and with none of its files."""
    if path == "pnpm-workspace.yaml":
        sections = re.split(r"(?m)^(?=[^\s#-])", decode(content))
        return "".join(filter(_PNPM_SETTINGS.match, sections)).encode()
    if posixpath.basename(path) == "package.json":
        with suppress(ValueError, AttributeError):
            manifest = json.loads(content)
            dropped = ("scripts", "packageManager", "engines", "devEngines")
            manifest.get("pnpm", {}).pop("configDependencies", None)
            return json.dumps({k: v for k, v in manifest.items() if k not in dropped}).encode()
    return content
