"""A list of samples that moves to a temporary file when it grows large."""

import os
import pickle
import weakref
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from proctor._core.record import Sample
from proctor._tasks.limits import MB

_IN_MEMORY_BYTES = 16 * MB


class Spool:
    """A samples file may be a pipe, which can be read only once."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []

    def append(self, sample: Sample) -> None:
        self._starts.append(self._file.seek(0, os.SEEK_END))
        self._file.write(pickle.dumps(sample))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, position: int) -> Sample:
        self._file.seek(self._starts[position])
        sample: Sample = pickle.load(self._file)
        return sample

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))
