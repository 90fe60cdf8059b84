"""A text file's bytes, as UTF-8."""

import contextlib
import io
import mmap
import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.files import MAX_FILE_BYTES

LARGE_BYTES = 3_000_000
_BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class Content:
    data: bytes | mmap.mmap
    path: str = ""
    """Of a file that holds just these bytes."""

    @property
    def codes(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    def lines(self) -> Iterator[str]:
        stream = open(self.path, "rb") if self.path else io.BytesIO(self.data)  # noqa: SIM115 - closed below
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            yield from text

    def line_ends(self) -> Array:
        starts = range(0, len(self.data), _BLOCK_BYTES)
        ends = [start + np.flatnonzero(self.codes[start : start + _BLOCK_BYTES] == ord("\n")) for start in starts]
        self.release()
        return np.concatenate([np.empty(0, np.int64), *ends])

    def release(self) -> None:
        """The pages of a mapped file stop counting as our memory. They come back when they are read."""
        if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.data.madvise(mmap.MADV_DONTNEED)


def mapped_ascii(path: str) -> Content | None:
    """A large file of plain text, where it lies: copying it into memory would take as long as parsing it."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path) and LARGE_BYTES <= os.path.getsize(path) <= MAX_FILE_BYTES:
            with open(path, "rb") as file:
                content = Content(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), os.path.abspath(path))
            if content.codes[:4096].max() < 128 and content.codes[:4096].min() > 0 and content.codes.max() < 128:
                content.release()
                return content
    return None
