"""npm environments, and loading packages by `import` as by `require`."""

import subprocess

import pytest
from command_line import proctor as command
from package_sources import npm_registry
from programs import need

import proctor

USES = {
    "require": ("javascript", 'console.log(require("dial").number);'),
    "import": ("javascript", 'import dial from "dial";\nconsole.log(dial.number);'),
    "a module": ("javascript", 'import { number } from "@own/bell";\nconsole.log(number);'),
    "late": ("javascript", 'import("@own/bell").then((bell) => console.log(bell.number));'),
    "typed": ("typescript", 'import { number } from "dial";\nconsole.log(number);'),
    "awaiting": ("typescript", 'import { number } from "@own/bell";\nawait console.log(number);'),
}
TASKS = [
    {"name": name, "language": language, "expected": "41", "reference": code}
    for name, (language, code) in USES.items()
]
TASKS.append(
    {
        "language": "javascript",
        "tests": 'import { number } from "@own/bell";\nassert.equal(f(), number);',
        "reference": 'const f = () => require("dial").number;',
    }
)


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Gives the file that a package's install script makes."""
    need("node", "npm")
    canary = tmp_path / "canary"
    packages = {
        "dial": (
            {"bin": {"dial": "cli.js"}},
            {"index.js": "exports.number = 41;", "cli.js": "#!/usr/bin/env node\nconsole.log(41);"},
        ),
        "@own/bell": (
            {"type": "module", "exports": "./bell.js"},
            {"bell.js": "export const number = 41;"},
        ),
        "eager": ({"scripts": {"postinstall": f"touch {canary}"}}, {}),
        "aged": ({"deprecated": "Use dial.", "scripts": {"postinstall": "exit 7"}}, {}),
        "indirect": ({"dependencies": {"raw": f"git+file://{tmp_path}/raw"}}, {}),
    }
    with npm_registry(packages) as url:
        monkeypatch.setenv("npm_config_registry", url)
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        yield canary


@pytest.mark.usefixtures("registry")
def test_packages_load_in_every_way_from_an_environment_and_from_the_machine(suite, monkeypatch):
    program = {"language": "bash", "expected": "41", "reference": "dial"}
    file = suite(*TASKS, program, environment={"npm": ["dial@1", "@own/bell"]})
    [ready] = proctor.prepare(file)
    assert ready.versions == ("@own/bell@1.0.0", "dial@1.0.0")
    assert proctor.validate(file, quiet=True).problems == ()
    assert len(proctor.validate(suite(*TASKS[:2]), quiet=True).problems) == 2
    monkeypatch.setenv("NODE_PATH", str(ready.folder / "node_modules"))
    assert proctor.validate(suite(*TASKS), quiet=True, sandbox="landlock").problems == ()


def test_an_install_script_runs_only_when_allowed(suite, registry, monkeypatch):
    monkeypatch.setenv("npm_config_ignore_scripts", "false")
    file = suite({"environment": {"npm": ["eager"]}})
    assert "scripts of eager were not run" in command("prepare", file).stderr
    assert not registry.exists()
    assert proctor.prepare(file, allow_scripts=True)[0].skipped_scripts == ()
    assert registry.exists()


@pytest.mark.usefixtures("registry")
def test_a_failed_install_is_told_without_notes_on_deprecated_packages(suite):
    with pytest.raises(proctor.ProctorError, match=r"(?i)npm err\S* code 7") as raised:
        proctor.prepare(suite({"environment": {"npm": ["aged"]}}), allow_scripts=True)
    assert "deprecated" not in str(raised.value)


@pytest.mark.parametrize("package", ["indirect", "raw@file:{}/raw", "raw@git+file://{}/raw"])
def test_a_folder_or_a_repository_needs_leave(suite, registry, tmp_path, package):
    need("git")
    (raw := tmp_path / "raw").mkdir()
    manifest = (
        f'{{"name": "raw", "version": "1.0.0", "scripts": {{"prepare": "touch {registry}"}}}}'
    )
    (raw / "package.json").write_text(manifest)
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm one"
    subprocess.run(commit, shell=True, cwd=raw, check=True)
    with pytest.raises(proctor.ProctorError, match="--allow-scripts"):
        proctor.prepare(suite({"environment": {"npm": [package.format(tmp_path)]}}))
    assert not registry.exists()
