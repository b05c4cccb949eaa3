"""uv, and pipx through it, install Proctor into an environment that has no pip."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import proctor
from proctor._roots import lent


def test_the_pip_of_the_python_beneath_stands_in(tmp_path):
    if subprocess.run([sys._base_executable, "-I", "-c", "import pip"]).returncode:
        pytest.skip("This Python has no pip")
    venv.create(tmp_path, symlinks=True)
    code = "from proctor._roots.lent import find_pip; print(find_pip()[0])"
    env = {"PYTHONPATH": str(Path(proctor.__file__).parents[1])}
    found = subprocess.check_output([tmp_path / "bin/python", "-c", code], env=env, text=True)
    assert Path(found.strip()).samefile(sys._base_executable)


def test_with_no_pip_at_all_uv_fetches(tmp_path, monkeypatch):
    monkeypatch.setattr(lent, "find_pip", tuple)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(proctor.ProctorError, match="Install six"):
        lent.fetched("six", ">=1", "Install six")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert (lent.fetched("six", ">=1", "") / "six.py").is_file()
