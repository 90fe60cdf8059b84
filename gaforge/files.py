"""Bytes and text, in and out."""

import gzip
import io
import itertools
import logging
import os
import sys
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TextIO

from gaforge.errors import InputError

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 8 * 2**30


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file or, for `-`, standard input; unpacked if it is gzip."""
    name = display_name(path)
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            size = os.fstat(file.fileno()).st_size
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            blocks = []
            # A file of known size comes in one block, which spares a copy.
            block_size = max(size if stream is file else 0, 2**20)
            read = 0
            while size <= limit and (block := stream.read(block_size)):
                blocks.append(block)
                read += len(block)
                size = max(size, read)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Check the path; the working directory is {Path.cwd()}.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if size > limit:
        raise InputError(f"{name} is larger than the limit of {limit:,} bytes.")
    return b"".join(blocks)


def as_utf8(content: bytes, name: str) -> bytes:
    if content.isascii():  # and so UTF-8 already; loading the decoder would take a tenth of a short run
        return content
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return decoded.unicode_markup.encode(errors="replace")


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(as_utf8(read_bytes(path, limit), display_name(path))), "utf-8", newline="")


def write_files(contents: Mapping[Path, Iterable[str]], spared: Iterable[Path] = ()) -> None:
    """Each file appears whole, and none is replaced until all are on the disk.

    A file that stands at one of the `spared` paths is not ours to replace, and gets another name.
    """
    drafts = {path: path.with_name(f".{path.name}.{os.urandom(4).hex()}.part") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(drafts[path], "w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines([content] if isinstance(content, str) else content)
        for path in filter(os.path.lexists, spared):
            _move_aside(path)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Free some space or choose another place."
        ) from None
    finally:
        for draft in drafts.values():
            if os.path.lexists(draft):
                draft.unlink()


def _move_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in itertools.count(1))
    free = next(name for name in names if not os.path.lexists(name))
    path.rename(free)
    log.warning(f"{path} was in the way, and may be yours. It is now {free.name}.")


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise InputError(f"{path} exists already. Replace it with --force, or choose another place.")


def write_new_files(contents: Mapping[Path, str], force: bool) -> None:
    if not force:
        refuse_existing(contents)
    write_files(contents)
