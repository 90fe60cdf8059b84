"""Results go to standard output, and everything else to standard error."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator

from gaforge.errors import InputError, printable

LEVELS = {"trace": logging.DEBUG, "debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING}


class Messages(logging.Handler):
    """Says each thing once, however many folds repeat it."""

    def __init__(self) -> None:
        super().__init__()
        self.said: dict[str, int] = {}
        self.least: int | None = logging.INFO

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self.said = {}
        self.least = logging.INFO
        logger = logging.getLogger("gaforge")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)

    def hold(self) -> None:
        """Until `show_from`: the parameter file that sets the level has messages of its own."""
        self.least = None

    def show_from(self, level: str) -> None:
        self.least = LEVELS.get(level, logging.ERROR)
        for text, seriousness in self.said.items():
            self._show(text, seriousness)

    def emit(self, record: logging.LogRecord) -> None:
        text = ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if text not in self.said:
            self.said[text] = record.levelno
            self._show(text, record.levelno)

    def error(self, text: str) -> None:
        write_error(f"Error: {printable(text)}\n")

    def _show(self, text: str, seriousness: int) -> None:
        if self.least is not None and seriousness >= self.least:
            write_error(printable(text) + "\n")


messages = Messages()


def write_error(text: str) -> None:
    with contextlib.suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


def write_result(text: str, styled: bool = False) -> None:
    """`styled` text holds our own terminal codes. A reader that has closed the pipe has all that it wants."""
    if sys.stdout.isatty() and not styled:
        text = printable(text.replace("\r\n", "\n"))
    try:
        sys.stdout.flush()
        view = memoryview(text.encode(errors="replace"))
        while view:
            view = view[sys.stdout.buffer.write(view) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Standard output cannot be written: {error.strerror}.") from None
