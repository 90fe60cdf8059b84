"""A path -> a RawTable, by the reader that the file's first bytes call for. Each loads its library only then."""

import contextlib
import os.path
import re

from gaforge.config.common import Data
from gaforge.errors import InputError, listing
from gaforge.files import as_utf8, display_name, read_bytes
from gaforge.io.raw import RawTable
from gaforge.io.readers import geo, qiime2
from gaforge.io.readers.content import Content, mapped_ascii
from gaforge.io.readers.delimited import Delimited
from gaforge.io.readers.foreign import refuse_binary
from gaforge.io.readers.spelled import table_of

Rows = list[list[str]]
_HDF5 = b"\x89HDF\r\n\x1a\n"
_PARQUET = b"PAR1\x15"
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'\s*\{\s*"')
_PEEK = 4096


class _File:
    """A file that can be read where it lies, such as a large HDF5 file, is not loaded."""

    def __init__(self, path: str) -> None:
        self.name = display_name(path)
        self.is_artifact = False
        self.source: str | bytes | Content = _in_place(path) or read_bytes(path)
        if isinstance(self.source, bytes) and self.source.startswith(_ZIP):
            from gaforge.io.readers.archives import artifact_in

            if (payload := artifact_in(self.source, self.name)) is not None:
                self.source = payload
                self.is_artifact = True
        source = self.source
        self.start = (
            _peek(source)
            if isinstance(source, str)
            else (source.data if isinstance(source, Content) else source)[:_PEEK]
        )

    @property
    def is_workbook(self) -> bool:
        return self.start.startswith((_ZIP, _OLD_EXCEL))

    @property
    def content(self) -> bytes:
        assert not isinstance(self.source, str)
        return self.source.data[:] if isinstance(self.source, Content) else self.source

    def text(self) -> Delimited:
        assert not isinstance(self.source, str)
        refuse_binary(self.start, self.name)
        return Delimited(self.source, self.name)

    def typed_table(self, settings: Data) -> RawTable | None:
        """None for text and workbooks, which are rows of cells."""
        source = self.source
        if self.start.startswith(_HDF5) and not isinstance(source, Content):
            return _hdf5_table(source, self.name, self.is_artifact)
        if self.start.startswith(_PARQUET) and not isinstance(source, Content):
            from gaforge.io.readers import parquet

            return parquet.read(source, self.name, frozenset(mark.casefold() for mark in settings.missing_marks))
        if _JSON.match(self.start):
            from gaforge.io.readers import biom

            return biom.read_json(as_utf8(self.content, self.name), self.name)
        if self.start.removeprefix(b"\xef\xbb\xbf").startswith(geo.START):
            return geo.read(as_utf8(self.content, self.name), self.name, settings)
        return None


def _peek(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(_PEEK)
    return b""


def _in_place(path: str) -> str | Content | None:
    if path == "-" or not os.path.isfile(path):
        return None
    return path if _peek(path).startswith((_HDF5, _PARQUET)) else mapped_ascii(path)


def _hdf5_table(source: str | bytes, name: str, is_artifact: bool) -> RawTable:
    from gaforge.io.readers import biom, h5ad, hdf5

    with hdf5.opened(source, name) as file:
        if biom.is_biom(file):
            return biom.read_hdf5(file, name, "QIIME 2 artifact" if is_artifact else "BIOM (HDF5)")
        if h5ad.is_anndata(file):
            return h5ad.read(file, name)
        raise InputError(
            f"{name} is an HDF5 file with {listing(file, 4) or 'nothing'} in it, and neither BIOM nor AnnData. Export it as one of those."
        )


def read_table(path: str, settings: Data, usual_sheet: str = "") -> RawTable:
    file = _File(path)
    if file.is_workbook:
        from gaforge.io.readers.workbook import Workbook

        return table_of(Workbook(file.content, file.name).sheet(settings.sheet, usual_sheet), settings)
    if settings.sheet:
        raise InputError(f"--sheet: {file.name} is no workbook, so it has no sheet '{settings.sheet}'.")
    if (table := file.typed_table(settings)) is not None:
        return table
    if file.is_artifact:
        raise InputError(f"{file.name} holds a taxonomy. Give it as --taxonomy, beside the feature table.")
    return table_of(file.text(), settings)


def read_cells(path: str, without_sheet: str = "") -> list[Rows]:
    """Of a file about samples or features: its rows of cells, for each sheet."""
    file = _File(path)
    if file.is_workbook:
        from gaforge.io.readers.workbook import Workbook

        sheets = Workbook(file.content, file.name).sheets()
        sheets = [sheet for sheet in sheets if sheet.sheet != without_sheet] or sheets
        return [[row.cells for row in sheet.rows()] for sheet in sheets]
    if (table := file.typed_table(Data())) is not None:
        columns = [table.text(column) for column in range(len(table.header))]
        return [[table.header, *map(list, zip(*columns, strict=True))]]
    text = file.text()
    return [qiime2.metadata_rows(text.content.lines(), file.name) or [row.cells for row in text.rows()]]


def read_qiime2_metadata(path: str) -> Rows | None:
    file = _File(path)
    return (
        None
        if file.is_workbook or isinstance(file.source, str)
        else qiime2.metadata_rows(file.text().content.lines(), file.name)
    )
