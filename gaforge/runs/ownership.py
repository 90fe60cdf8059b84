"""Which files in a folder an earlier run wrote, and nobody has changed since. Only those may be removed."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_SEAL = re.compile(rb"(?:#|<!--) gaforge checksum ([0-9a-f]{16})(?: -->)?\n\Z")
_PAGE_START = re.compile(rb'<!doctype html>\n.{0,400}<link rel="icon" href="data:,">\n<title>gaforge ', re.DOTALL)
_CHECKSUM_DIGITS = 16


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_CHECKSUM_DIGITS]


def checksummed(name: str, parts: Iterable[str], checksums: dict[str, str]) -> Iterator[str]:
    """The parts of a file as they are. Once they are all out, `checksums` has the file's."""
    digest = hashlib.sha256()
    for part in [parts] if isinstance(parts, str) else parts:
        digest.update(part.encode(errors="replace"))
        yield part
    checksums[name] = digest.hexdigest()[:_CHECKSUM_DIGITS]


def sealed(text: str, comment: str) -> str:
    """With its own checksum as a last line. `comment` is the format's, such as `# {}`."""
    return text + comment.format(f"gaforge checksum {checksum(text.encode(errors='replace'))}") + "\n"


def own_files(folder: Path) -> set[Path]:
    summary = _summary(folder)
    if summary is None:
        return set()
    # Format 1 had no checksums: its summary's word is all the proof there is.
    on_trust = summary["format_version"] == 1
    checksums = summary.get("checksums", {})
    found = {folder / "summary.json"}
    for name in summary["files"]:
        path = folder / name
        if path.is_file() and (on_trust or _is_unchanged(path, checksums.get(name))):
            found.add(path)
    return found | _own_report(folder, on_trust)


def finished_digest(folder: Path) -> str | None:
    """What identifies the data and parameters of the run that a folder holds."""
    summary = _summary(folder)
    return None if summary is None else str(summary.get("fingerprint"))


def _summary(folder: Path) -> dict[str, Any] | None:
    """None unless gaforge wrote it."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        is_ours = "gaforge" in summary["versions"] and isinstance(summary["format_version"], int)
        names_are_plain = all(re.fullmatch(r"\w[\w.-]*", name) for name in summary["files"])
        return summary if is_ours and names_are_plain and isinstance(summary.get("checksums", {}), dict) else None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _is_unchanged(path: Path, expected: str | None) -> bool:
    try:
        if expected is None:
            return _has_whole_seal(path.read_bytes())
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_CHECKSUM_DIGITS] == expected
    except OSError:
        return False


def _has_whole_seal(content: bytes) -> bool:
    seal = _SEAL.search(content, max(0, len(content) - 60))
    return seal is not None and checksum(content[: seal.start()]) == seal[1].decode()


def _own_report(folder: Path, on_trust: bool) -> set[Path]:
    """The page holds a copy of each of its figures, which proves them."""
    try:
        page = (folder / "report.html").read_bytes()
        if not _PAGE_START.match(page):
            return set()
        named = [folder / name.decode() for name in re.findall(rb'href="(figures/\w+\.svg)"', page)]
        figures = {path for path in named if path.is_file() and b',%s"' % base64.b64encode(path.read_bytes()) in page}
    except OSError:
        return set()
    return figures | (
        {folder / "report.html"} if _has_whole_seal(page) or (on_trust and not _SEAL.search(page)) else set()
    )
