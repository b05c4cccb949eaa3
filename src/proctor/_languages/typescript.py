"""TypeScript: checked and compiled by tsc, then run as JavaScript."""

import re
from dataclasses import replace

from proctor._core.job import Execution, Job, Sandbox
from proctor._core.text import decode, encode
from proctor._languages.javascript import JavaScript
from proctor._languages.language import COMPILE_LIMITS, Program
from proctor._languages.node_source import awaits_at_top, manifest, resource
from proctor._roots.toolchains.toolchain import Toolchain, ask, locate

# Spelled out, because TypeScript 5 and 7 have different defaults.
_OPTIONS = (
    *("--target", "es2022", "--strict", "false", "--esModuleInterop"),
    # A worker's APIs are nearly those that Node.js shares with the web, and have no DOM.
    *("--lib", "esnext,webworker,webworker.iterable,webworker.asynciterable"),
    *("--moduleDetection", "force", "--skipLibCheck", "--pretty", "false"),
)
_AS_MODULES = ("--module", "es2022", "--moduleResolution", "bundler")
# An error that may only show a gap in node.d.ts. The compiler writes its output all the same.
_UNTYPED = re.compile(
    r"^\S+ error TS(?:2709:|(?:2305|2614|2694|2724): (?:\w+ )?'(?:\"|NodeJS')"
    r"|(?:2339|2551): Property '\w+' does not exist on type 'typeof import)"
)


class TypeScript(JavaScript):
    names = ("typescript", "ts", "mts", "cts")
    extension = ".ts"
    signs = r"\w\)?: (number|string|boolean)\b|\binterface \w+ \{| as any\b|^declare "
    install = "sudo apt install nodejs npm && sudo npm install -g typescript"
    grammar = "tree_sitter_typescript:language_typescript"

    def _locate(self) -> Toolchain:
        node = super()._locate()
        launcher = locate("tsc")
        version = ask(launcher, "--version").removeprefix("Version ")
        home = launcher.parents[1]
        # From version 7, `tsc` only starts a native program, which is quicker to start directly.
        pattern = "@typescript/typescript-linux-*/lib/tsc"
        native = [*home.glob(f"node_modules/{pattern}"), *home.parent.glob(pattern)]
        if native and not (home / "lib/typescript.js").exists():
            compiler = native[0].resolve()
            home, command = compiler.parent, (str(compiler), "--singleThreaded")
        else:
            command = ("node", str(launcher))
        return replace(
            node,
            version=f"typescript {version}, {node.version}",
            folders=(*node.folders, home),
            flags=command,
        )

    def _locate_in_image(self, sandbox: Sandbox) -> Toolchain:
        node = super()._locate_in_image(sandbox)
        version = decode(sandbox.run(Job(("tsc", "--version"), limits=COMPILE_LIMITS)).stdout)
        return replace(node, version=f"tsc {version.strip()}, {node.version}", flags=("tsc",))

    def program(self, code: str) -> Program:
        return self.checked({"main.ts": code})

    def compiled(self, execution: Execution) -> Execution:
        if not (execution.stdout and "main.js" in execution.files):
            return execution
        lines = decode(execution.stdout).splitlines(keepends=True)
        real = "".join(line for line in lines if not _UNTYPED.search(line))
        return replace(execution, stdout=encode(real), status=execution.status if real else 0)

    def checked(self, sources: dict[str, str], system: tuple[str, ...] = ()) -> Program:
        module = any(map(awaits_at_top, sources.values()))
        sources = {**sources, "node.d.ts": resource("node.d.ts")}
        system = system or (_AS_MODULES if module else ("--module", "commonjs"))
        build = (*self.toolchain.flags, *_OPTIONS, *system, *sources)
        outputs = ("*.js", "*.cjs", "package.json")
        return Program(sources | manifest(module), (*self.run, "main.js"), build, outputs)
