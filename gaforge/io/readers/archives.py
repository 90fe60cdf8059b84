"""Zip files: QIIME 2 artifacts, and workbooks."""

import io
import re
import zipfile
import zlib

from gaforge.errors import InputError, listing
from gaforge.io.raw import refuse_oversize_unpacked

_PAYLOAD = re.compile(r"[^/]+/data/(feature-table\.biom|taxonomy\.tsv)")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def artifact_in(content: bytes, name: str) -> bytes | None:
    """Its feature table or taxonomy; None for a workbook. Any other archive is refused."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            refuse_oversize_unpacked(name, sum(member.file_size for member in archive.infolist()))
            names = archive.namelist()
            if not _WORKBOOK_PARTS.isdisjoint(names):
                return None
            for member in filter(_PAYLOAD.fullmatch, names):
                return archive.read(member)
            for member in (member for member in names if re.fullmatch(r"[^/]+/metadata\.yaml", member)):
                kind = re.search(rb"type: *(.*)", archive.open(member).read(10_000))
                raise InputError(
                    f"{name} is a QIIME 2 artifact of type {kind[1].decode(errors='replace') if kind else 'unknown'}. "
                    "Give a FeatureTable as the table, and a FeatureData[Taxonomy] as --taxonomy."
                )
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} starts like a workbook or a QIIME 2 artifact, but this zip file is cut short or damaged ({error})."
        ) from None
    raise InputError(
        f"{name} is a zip file of {listing(names, 3)}, and no workbook or QIIME 2 artifact. Unzip it, and name the table."
    )
