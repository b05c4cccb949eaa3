"""An image's layers, each unpacked once, and a root that links to their files.

Everything on the disk belongs to one user, who can read and remove it. The owners and modes that
differ from that are listed beside it.
"""

import json
import os
import posixpath
import shutil
import stat
import tarfile
from collections.abc import Sequence
from pathlib import Path

from proctor._sandbox.inside.folder import empty, is_real_folder, remove

# By path: the user, the group and the mode.
Owners = dict[str, tuple[int, int, int]]

FILES, OWNERS = "files", "owners.json"
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_MOST_IDS = 65_536
_SET_ID = stat.S_ISUID | stat.S_ISGID


def unpack(archive: Path, folder: Path, keeper: int | None) -> None:
    """No link is followed, as a layer may be hostile. `keeper` is whom the files belong to."""
    root, owners, folders = f"{folder}/{FILES}", Owners(), {""}
    os.mkdir(root)

    def enter(name: str) -> None:
        if name not in folders:
            enter(posixpath.dirname(name))
            remove(f"{root}/{name}")
            os.mkdir(f"{root}/{name}", 0o755)
            folders.add(name)

    with tarfile.open(archive, "r|*") as members:
        for member in members:
            if not (name := _inside(member.name)):
                continue
            path, mode = f"{root}/{name}", stat.S_IMODE(member.mode)
            enter(name if member.isdir() else posixpath.dirname(name))
            if not member.isdir():
                if name in folders:
                    folders -= {each for each in folders if f"{each}/".startswith(f"{name}/")}
                remove(path)
            if member.islnk():
                if posixpath.dirname(first := _inside(member.linkname)) in folders:
                    os.link(f"{root}/{first}", path, follow_symlinks=False)
                    owners |= {name: owners[first]} if first in owners else {}
                continue
            if (kept := _write(members, member, path, keeper)) is None:
                continue
            user, group = (each * (0 < each < _MOST_IDS) for each in (member.uid, member.gid))
            if user or group or (kept != mode and not member.issym()):
                owners[name] = user, group, mode
    (folder / OWNERS).write_text(json.dumps(owners))


def _write(
    members: tarfile.TarFile, member: tarfile.TarInfo, path: str, keeper: int | None
) -> int | None:
    """The mode that it gets. None for a device or a pipe, which is left out."""
    if member.issym():
        os.symlink(member.linkname, path)
    elif member.isfile() and (content := members.extractfile(member)):
        with open(path, "xb") as file:
            shutil.copyfileobj(content, file)
    elif not member.isdir():
        return None
    kept = stat.S_IMODE(member.mode) & ~_SET_ID | (0o700 if member.isdir() else 0o400)
    if keeper is not None:
        os.lchown(path, keeper, keeper)
    if not member.issym():
        os.chmod(path, kept)
    os.utime(path, (member.mtime, member.mtime), follow_symlinks=False)
    return kept


def assemble(layers: Sequence[Path], root: Path, keeper: int | None) -> Owners:
    """The last layer lies on top."""
    owners = Owners()
    root.mkdir(0o755)
    for layer in layers:
        listed, pending = json.loads((layer / OWNERS).read_bytes()), [""]
        while pending:
            inner = pending.pop()
            entries = list(os.scandir(layer / FILES / inner))
            for entry in entries:
                if entry.name == _OPAQUE:
                    empty(str(root / inner))
                elif entry.name.startswith(_WHITEOUT) and entry.name[len(_WHITEOUT) :].strip("."):
                    remove(f"{root}/{inner}{entry.name.removeprefix(_WHITEOUT)}")
            for entry in (entry for entry in entries if not entry.name.startswith(_WHITEOUT)):
                path = f"{root}/{(name := inner + entry.name)}"
                owners.pop(name, None)
                owners |= {name: listed[name]} if name in listed else {}
                if entry.is_dir(follow_symlinks=False):
                    make_folder(path, stat.S_IMODE(entry.stat().st_mode), keeper)
                    pending.append(f"{name}/")
                else:
                    remove(path)
                    os.link(entry, path, follow_symlinks=False)
    real = os.path.realpath
    return {
        name: owner
        for name, owner in owners.items()
        if os.path.lexists(root / name) and real((root / name).parent) == str((root / name).parent)
    }


def make_folder(path: str, mode: int, keeper: int | None) -> None:
    if not is_real_folder(path):
        remove(path)
        os.mkdir(path)
    if keeper is not None:
        os.chown(path, keeper, keeper)
    os.chmod(path, mode)


def _inside(name: str) -> str:
    return posixpath.normpath(f"/{name}").lstrip("/")
