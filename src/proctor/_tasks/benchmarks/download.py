"""Finding a public benchmark's file: in PROCTOR_DATA, in the user's cache, or at its pinned URL."""

import hashlib
import os
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from proctor._cache.entries import folder_of, mark, use
from proctor._core.errors import InputError, SetupError
from proctor._tasks.index import remember, remembered, state_of
from proctor._tasks.progress import progress

_LARGE_BYTES = 32 << 20
_PATIENCE_SECONDS = 30
_HUB = "https://huggingface.co/"


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    sha256: str
    # Of copies that hold the same tasks in another layout.
    also_accepted: tuple[str, ...] = ()

    def on_disk(self) -> Path | None:
        """Where the file lies, whatever it holds."""
        return next(
            (path for path in (self._given(), self._cached()) if path and path.is_file()), None
        )

    def fetch(self) -> Path:
        given = self._given()
        if given and given.is_file():
            if not self._is_intact(given):
                raise InputError(
                    f"{given} is not the published file: its SHA-256 should be {self.sha256}. "
                    "Replace it, or give its path as the suite to use it as it is."
                )
            return given
        cached = use(self._cached())
        if not (cached.is_file() and self._is_intact(cached)):
            self._download(cached)
        return cached

    def _given(self) -> Path | None:
        folder = os.environ.get("PROCTOR_DATA")
        return Path(folder).expanduser() / self.file if folder else None

    def _cached(self) -> Path:
        return folder_of("benchmarks") / self.file

    def _is_intact(self, path: Path) -> bool:
        try:
            # Hashing gigabytes takes seconds, so a file that has not changed is not hashed again.
            proof = remembered((self.sha256, state_of(path)))
            if not proof.exists():
                with path.open("rb") as file:
                    found = hashlib.file_digest(file, "sha256").hexdigest()
                if found not in (self.sha256, *self.also_accepted):
                    return False
                if path.stat().st_size > _LARGE_BYTES:
                    remember(proof, "")
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        return True

    def _download(self, target: Path) -> None:
        import httpx2
        from filelock import FileLock

        part = use(target.with_name(f"{target.name}.part"))
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{part}.lock"):
                # Another process may have fetched it meanwhile.
                if target.is_file() and self._is_intact(target):
                    return
                self._continue(part)
                if self._is_intact(part):
                    mark(part.replace(target), is_new=True)
                    return
                part.unlink()
            cause = f"what arrived does not have the pinned SHA-256, {self.sha256}"
        except httpx2.HTTPStatusError as error:
            cause = f"the server answered {error.response.status_code}"
        except httpx2.HTTPError as error:
            cause = f"there is no connection to the server ({type(error).__name__})"
            cause = "the transfer broke off, and will resume" if part.exists() else cause
        except OSError as error:
            cause = f"the cache cannot be written ({error})"
        raise SetupError(
            f"Cannot download {self.url}: {cause}. Try again, or save the file as "
            f"{self.file} in a folder and set PROCTOR_DATA to that folder."
        )

    def _continue(self, part: Path) -> None:
        import httpx2

        have = part.stat().st_size if part.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        url, login = _at_mirror(self.url)
        headers |= login
        with httpx2.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=_PATIENCE_SECONDS
        ) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            response.raise_for_status()
            have *= response.status_code == HTTPStatus.PARTIAL_CONTENT
            length = response.headers.get("content-length", "")
            size = have + int(length) if length.isdecimal() else None
            with (
                part.open("ab" if have else "wb") as file,
                progress(f"Downloading {self.file}", size, in_bytes=True) as show,
            ):
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    show(file.tell())


def _at_mirror(url: str) -> tuple[str, dict[str, str]]:
    """As Hugging Face's own clients do. A redirect to another host drops the token."""
    if not url.startswith(_HUB):
        return url, {}
    mirror, token = os.environ.get("HF_ENDPOINT") or _HUB, os.environ.get("HF_TOKEN", "").strip()
    login = {"Authorization": f"Bearer {token}"} if token else {}
    return f"{mirror.rstrip('/')}/{url.removeprefix(_HUB)}", login
