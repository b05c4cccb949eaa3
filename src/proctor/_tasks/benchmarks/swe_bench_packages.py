"""The harness's package list for each instance, as what PyPI and conda-forge can give."""

import hashlib
import os
import re
import sys
import tarfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.utils import canonicalize_name

from proctor._core.errors import InputError
from proctor._core.project import Environment
from proctor._core.text import decode
from proctor._tasks.benchmarks.download import Download
from proctor._tasks.index import state_of

_LIST = re.compile(r".*/swebench-og/environments/[^/]+/([^/]+)\.yml")
# A pip requirement, or a conda package that was built for Python.
_PACKAGE = re.compile(r"(?m)^ +- ([\w.-]+)(?:==(\S+)|=([^=\s]+)=\S*py\S*)$")
_PYTHON = re.compile(r"(?m)^ +- python=3\.(\d+)")
_OLDEST_PYTHON = 6
_ON_PYPI = {
    "brotli-python": "brotli",
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "python-fastjsonschema": "fastjsonschema",
    "python-tzdata": "tzdata",
    "python-xxhash": "xxhash",
    "seaborn-base": "seaborn",
}
_LEFT_OUT = re.compile(
    # Only conda has them. On PyPI, such a name is a stranger's or nobody's.
    r"antlr-python-runtime|cdat-info|cdms2|cdtime|distarray|esmpy|iris|libcf|numpy-base|"
    r"pyarrow-core|pyqt.*|python-eccodes|sip|"
    # They need libraries of the system's, and their projects' tests skip without them.
    r"cfgrib|pyenchant|"
    # Developers' tools, which no test imports.
    r"black|flake8.*|mypy|nodeenv|pre-commit|tox.*|virtualenv|types-.*|.*-stubs|"
    # xarray's lists have them for other packages' extras.
    r"aiobotocore|bokeh|boto3|botocore|cartopy|s3transfer|statsmodels"
)
_SCM = ("setuptools-scm==7.1.0", "packaging==24.1", "tomli==2.0.1", "typing-extensions==4.12.2")
# What the harness gets only while it installs the project.
_FURTHER = {
    "astropy/astropy": (
        *(*_SCM, "cython==0.29.37", "extension-helpers==1.1.1"),
        *("jinja2==3.1.4", "markupsafe==2.1.5"),
    ),
    "django/django": (),
    "mwaskom/seaborn": (),
    "pallets/flask": ("flit-core==3.9.0",),
    "psf/requests": (),
    "pydata/xarray": _SCM,
    "pylint-dev/pylint": ("appdirs==1.4.4",),
    "pytest-dev/pytest": _SCM,
    "scikit-learn/scikit-learn": (),
    "sphinx-doc/sphinx": (
        *("flit-core==3.9.0", "sphinxcontrib-applehelp==1.0.4", "sphinxcontrib-devhelp==1.0.2"),
        *("sphinxcontrib-htmlhelp==2.0.1", "sphinxcontrib-jsmath==1.0.1"),
        *("sphinxcontrib-qthelp==1.0.3", "sphinxcontrib-serializinghtml==1.1.5"),
    ),
    "sympy/sympy": (),
}  # fmt: skip


@dataclass(frozen=True)
class _Lists(Download):
    """GitHub makes an archive anew on request, so `sha256` is of the lists in it."""

    def _is_intact(self, path: Path) -> bool:
        try:
            return digest_of_lists(path) == self.sha256
        except InputError:
            return False


LISTS = _Lists(
    "swe-bench-environments.tar.gz",
    "https://github.com/SWE-bench/SWE-bench/archive/5c3f9837c3079d98139ab8e984701bf011a2b44e.tar.gz",
    "df03b4a7d1a1f27d568e9db636506e834281ddf487cc7f3bc74efafe00cb4e24",
)


def light_environment(repo: str, id: str) -> Environment | None:
    """None for an instance that has no list."""
    if repo not in _FURTHER or not (listed := _fetched(os.environ.get("PROCTOR_DATA")).get(id)):
        return None
    return _environment(repo, listed)


def digest_of_lists(path: Path) -> str:
    return hashlib.sha256(repr(sorted(_lists(path, state_of(path)).items())).encode()).hexdigest()


@cache
def _fetched(data_folder: str | None) -> dict[str, str]:
    return _lists(path := LISTS.fetch(), state_of(path))


@cache
def _lists(path: Path, state: object) -> dict[str, str]:
    lists = {}
    try:
        with tarfile.open(path, "r|gz") as archive:
            for member in archive:
                if (found := _LIST.fullmatch(member.name)) and (
                    file := archive.extractfile(member)
                ):
                    lists[found[1]] = sys.intern(decode(file.read()))
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    return lists


@cache
def _environment(repo: str, listed: str) -> Environment:
    pins = dict(pin.split("==") for pin in _FURTHER[repo])
    for spelling, by_pip, by_conda in _PACKAGE.findall(listed):
        name = canonicalize_name(spelling)
        if not _LEFT_OUT.fullmatch(name) and name not in ("python", "python-abi"):
            pins[_ON_PYPI.get(name, name)] = by_pip or by_conda
    # The project itself, where the list has it as another package's dependency.
    pins.pop(repo.partition("/")[2], None)
    minor = max(_OLDEST_PYTHON, *map(int, _PYTHON.findall(listed)))
    return Environment(python=f"3.{minor}", pins=tuple(sorted(map("==".join, pins.items()))))
