"""An outside agent's file: what to install, and the command that starts it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from proctor._core.errors import InputError
from proctor._core.files import with_mode
from proctor._core.model import ApiName
from proctor._core.project import Environment
from proctor._core.secrets import holds_credentials
from proctor._tasks.formats.files import read_text
from proctor._tasks.formats.schema import Keys, Lowered, Text, Word, checked, fault
from proctor._tasks.formats.values import blaming, shown
from proctor._tasks.formats.yaml_file import yaml_rows
from proctor._tasks.native.environment import read_packages

BASIC = "basic"

_DECLARED = Path(__file__).with_name("declared")
_MOST_BYTES = 16 << 20
_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


@dataclass(frozen=True)
class Declaration:
    name: str
    command: str
    needs: Environment = field(default_factory=Environment)
    # Those that it can speak. Empty means any.
    protocols: tuple[ApiName, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """A command may hold a secret, so a run keeps only its hash."""
        files = {path: hashlib.sha256(content).hexdigest() for path, content in self.files.items()}
        parts = [self.command, self.needs.pip, self.needs.npm, self.needs.python, self.env, files]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        return f"{self.name}@{digest[:8]}"


class _File(Keys):
    foreign = frozenset({"description"})

    name: Word = ""
    command: Text
    environment: Any = None
    protocols: Annotated[tuple[Annotated[ApiName, Lowered], ...], _Listed] = ()
    env: dict[Word, Text] = {}  # noqa: RUF012
    files: Annotated[tuple[Word, ...], _Listed] = ()


def declaration_of(options: Mapping[str, Any]) -> Declaration | None:
    """None for the built-in agent, and where there is no agent."""
    name, command = os.fspath(options.get("agent") or "").strip(), options.get("agent_command")
    if command is not None:
        if name:
            raise InputError("--agent and --agent-command are two agents. Choose one.")
        if not command.strip() or "\0" in command:
            raise InputError("--agent-command takes a shell command.")
        return Declaration("command", command)
    if name.lower() in ("", BASIC):
        return None
    declared = {path.stem: path for path in sorted(_DECLARED.glob("*.yaml"))}
    if not (path := declared.get(name.lower(), Path(name))).exists():
        raise InputError(
            f"--agent takes {', '.join([BASIC, *declared])} or an agent's file, "
            f"and there is no file {name}."
        )
    return _read(path)


def _read(path: Path) -> Declaration:
    rows = yaml_rows(path, read_text(path))
    if len(rows) != 1:
        raise InputError(f"{path} should describe one agent, with at least a 'command'.")
    with blaming(rows[0].place):
        unknown: set[str] = set()
        given = checked(_File, row := rows[0].value, unknown)
        if unknown:
            keys = ", ".join(_File.model_fields)
            raise fault(row, min(unknown), f"is not a key of an agent. Use {keys}.")
        for key, text in {"command": given.command, "env": "".join(given.env.values())}.items():
            if "\0" in text or (key == "command" and not text.strip()):
                raise fault(row, key, "should be text for a shell.")
        if odd := [name for name in given.env if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)]:
            raise fault(row, "env", f"has {shown(odd[0])}, which is no variable's name.")
        try:
            files = _files(path.parent, given.files)
        except OSError as error:
            raise fault(
                row, "files", f"cannot be read: {error.filename}: {error.strerror}."
            ) from None
        except ValueError as error:
            raise fault(row, "files", str(error)) from None
        needs = read_packages(row, given.environment)
    return Declaration(
        given.name or path.stem, given.command.strip(), needs, given.protocols, given.env, files
    )


def _files(folder: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    files, room = {}, _MOST_BYTES
    for name in names:
        below = sorted(path for path in (folder / name).rglob("*") if not path.is_dir())
        for path in below if (folder / name).is_dir() else [folder / name]:
            if ".." in Path(name).parts or not path.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"has {shown(name)}, which leads out of the agent's folder.")
            if (room := room - path.stat().st_size) < 0:
                raise ValueError(f"are larger than the limit of {_MOST_BYTES >> 20} MB.")
            relative, content = path.relative_to(folder).as_posix(), path.read_bytes()
            is_litter = {".git", "__pycache__"} & {*relative.split("/")}
            if not (is_litter or holds_credentials(relative, b"")):
                files[relative] = with_mode(content, 0o100755)
    return files
