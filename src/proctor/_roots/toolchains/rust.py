"""This machine's Rust."""

from pathlib import Path

from proctor._roots.toolchains.toolchain import ask, locate


def rust_programs() -> dict[str, Path]:
    """The compiler itself, not rustup's proxy, and its linker."""
    folder = Path(ask(locate("rustc"), "--print", "sysroot"), "bin")
    return {"rustc": folder / "rustc", "cc": locate("cc")}
