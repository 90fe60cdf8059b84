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

    def count_lines(self) -> int:
        blocks = (self.codes[start : start + 2**24] for start in range(0, len(self.data), 2**24))
        return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def mapped_ascii(path: str) -> Content | None:
    """A large file of plain text, where it lies: copying it into memory would take as long as parsing it."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path) and LARGE_BYTES <= os.path.getsize(path) <= MAX_FILE_BYTES:
            with open(path, "rb") as file:
                content = Content(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), os.path.abspath(path))
            if content.codes[:4096].max() < 128 and content.codes[:4096].min() > 0 and content.codes.max() < 128:
                return content
    return None
