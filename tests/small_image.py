"""Images of the tests' own, saved as OCI layouts."""

import hashlib
import io
import json
import platform
import re
import shutil
import socket
import subprocess
import tarfile
import time
from contextlib import contextmanager
from functools import cache

import pytest

ACCOUNTS = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nclerk:x:1000:1000::/home/clerk:/bin/sh\n",
    "etc/group": "root:x:0:\nclerk:x:1000:\nstaff:x:50:clerk\n",
}


def layer(entries):
    """An entry is its text, or a mapping of `TarInfo`'s attributes with its `text`."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, entry in entries.items():
            facts = {"mode": 0o755, **(entry if isinstance(entry, dict) else {"text": entry})}
            content, member = facts.pop("text", b""), tarfile.TarInfo(name)
            content = content.encode() if isinstance(content, str) else content
            for key, value in {**facts, "size": len(content)}.items():
                setattr(member, key, value)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def folder(mode=0o755, **owner):
    return {"type": tarfile.DIRTYPE, "mode": mode, **owner}


def link(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


@cache
def base(*programs):
    """BusyBox, two users, and these of this machine's programs with their libraries."""
    if not shutil.which("skopeo") or not shutil.which("busybox"):
        pytest.skip("needs skopeo and BusyBox (apt install skopeo busybox-static)")
    needed = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    names = subprocess.check_output(["busybox", "--list"], text=True).split()
    entries = {f"bin/{name}": link("busybox") for name in names}
    for path in ("/bin/busybox", *programs, *re.findall(r"(/\S+) \(0x", needed)):
        with open(path, "rb") as file:
            entries[path[1:]] = file.read()
    homes = {"root": folder(0o700), "home/clerk": folder(0o700, uid=1000, gid=1000)}
    return layer({**entries, **ACCOUNTS, **homes, "tmp": folder(0o1777)})


def write_layout(path, *layers, **configuration):
    def blob(content, kind):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        (path / "blobs/sha256" / (name := hashlib.sha256(content).hexdigest())).write_bytes(content)
        media = f"application/vnd.oci.image.{kind}"
        return {"mediaType": media, "digest": f"sha256:{name}", "size": len(content)}

    (path / "blobs/sha256").mkdir(parents=True)
    listed = [blob(each, "layer.v1.tar") for each in layers]
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    files = {"type": "layers", "diff_ids": [each["digest"] for each in listed]}
    facts = {"os": "linux", "architecture": architecture, "config": configuration, "rootfs": files}
    manifest = {"schemaVersion": 2, "config": blob(facts, "config.v1+json"), "layers": listed}
    index = {"schemaVersion": 2, "manifests": [blob(manifest, "manifest.v1+json")]}
    (path / "index.json").write_text(json.dumps(index))
    (path / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return f"oci:{path}"


@contextmanager
def registry(home):
    """On loopback. Gives its host."""
    if not shutil.which("docker-registry"):
        pytest.skip("needs docker-registry")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    host = "{}:{}".format(*address)
    storage = {"filesystem": {"rootdirectory": str(home / "registry")}}
    settings = {"version": "0.1", "storage": storage, "http": {"addr": host}}
    (file := home / "registry.yml").write_text(json.dumps(settings))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["docker-registry", "serve", file], **quiet) as server:
        try:
            for _ in range(600):
                with socket.socket() as client:
                    if not client.connect_ex(address):
                        break
                time.sleep(0.05)
            yield host
        finally:
            server.terminate()
