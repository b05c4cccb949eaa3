"""The hardware and software of this machine, in the envelope's terms."""

import json
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from proctor._results.attest.canonical import content_hash

UNKNOWN = "unknown"
_NO_COMMIT = "0" * 40


def hardware_fingerprint() -> dict[str, Any]:
    cpu = _read(Path("/proc/cpuinfo"))
    hardware = {
        # It would identify the machine to anyone who is shown the result.
        "dmi_uuid": UNKNOWN,
        "gpus": [_gpu(path) for path in sorted(Path("/proc/driver/nvidia/gpus").glob("*"))],
        "cpu": {
            "model": _field(cpu, "model name") or platform.machine() or UNKNOWN,
            "microcode": _field(cpu, "microcode") or UNKNOWN,
        },
        # The format has no way to say "unknown" for these; it uses its lowest values.
        "memory": {"channels": 1, "speed_mts": 1, "ecc": False},
        "bios": {
            "version": _read(Path("/sys/class/dmi/id/bios_version")) or UNKNOWN,
            "resizable_bar": False,
            "above_4g": False,
        },
        "numa": {"nodes": _numa_nodes()},
        "driver": _read(Path("/sys/module/nvidia/version")),
        "cuda": "",
        "nccl": "",
    }
    return {"fingerprint_sha256": content_hash(hardware), **hardware}


def software_provenance() -> dict[str, str]:
    # These folders are named for package and version, and listing them is far quicker than pip.
    installed = [found for folder in sys.path for found in Path(folder).glob("*.dist-info")]
    return {
        "image_digest": "",
        "pip_freeze_hash": content_hash(sorted({found.stem for found in installed})),
        "git_commit": _installed_commit(installed) or _checkout_commit() or _NO_COMMIT,
        "nvidia_smi_q_hash": "",
    }


def _gpu(folder: Path) -> dict[str, str]:
    information = _read(folder / "information")
    return {
        "model": _field(information, "Model") or UNKNOWN,
        "pci_id": folder.name,
        "serial": UNKNOWN,
        "vbios": _field(information, "Video BIOS") or UNKNOWN,
    }


def _numa_nodes() -> list[dict[str, Any]]:
    root = Path("/sys/devices/system/node")
    nodes = []
    for node in _numbered(root, "node"):
        folder = root / f"node{node}"
        kilobytes = _field(_read(folder / "meminfo"), f"Node {node} MemTotal").removesuffix("kB")
        memory_mb = int(kilobytes or 0) // 1024
        nodes.append({"id": node, "cpus": _numbered(folder, "cpu"), "memory_mb": memory_mb})
    return nodes


def _installed_commit(installed: list[Path]) -> str | None:
    """The commit that pip noted, when it installed Proctor from a git URL."""
    ours = next((found for found in installed if found.name.startswith("proctor-")), None)
    origin = json.loads((ours and _read(ours / "direct_url.json")) or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit and commit[:40]


def _checkout_commit() -> str | None:
    repository = Path(__file__).parents[4] / ".git"
    if not repository.exists():
        return None
    command = ["git", f"--git-dir={repository}", "rev-parse", "--verify", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()[:40]
    except OSError:
        return None


def _numbered(folder: Path, prefix: str) -> list[int]:
    return sorted(int(path.name.removeprefix(prefix)) for path in folder.glob(f"{prefix}[0-9]*"))


def _field(text: str, name: str) -> str:
    found = re.search(rf"^{name}[ \t]*:(.*)", text, re.MULTILINE)
    return found[1].strip() if found else ""


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
