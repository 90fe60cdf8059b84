"""The Family of Best Models of any results table."""

import logging
import math
import os.path

import numpy as np

from gaforge.data.cells import is_missing, parse_number
from gaforge.data.names import positions, require
from gaforge.errors import InputError
from gaforge.files import display_name, read_bytes
from gaforge.io.dialect import uses_decimal_comma
from gaforge.io.readers.delimited import Delimited
from gaforge.stats.fbm import family, is_proportion

log = logging.getLogger(__name__)


def family_rows(path: str, method: str, alpha: float, n: int | None, column: str) -> str:
    """The header and the members' lines, as they were written."""
    path = os.path.join(path, "results.csv") if os.path.isdir(path) else path
    name = display_name(path)
    text = Delimited(read_bytes(path), name)
    lines = list(text.content.lines())
    header = text.split.header
    rows = [row for row in text.split.body(name) if not row.is_vacant]
    fit_column = require([column], header.cells, "--column", name)[0]
    comma = uses_decimal_comma([row.cells[fit_column] for row in rows], "auto", name)
    fit = np.array([parse_number(row.cells[fit_column], comma) for row in rows])
    for row in (rows[place] for place in np.flatnonzero(np.isnan(fit))):
        if not is_missing(row.cells[fit_column]):
            raise InputError(
                f"{name}, line {row.line}, column '{column}': '{row.cells[fit_column][:80]}' is not a number."
            )
    if np.isnan(fit).all():
        raise InputError(f"{name} has no row with a value in its '{column}' column.")
    best = int(np.nanargmax(fit))
    if not is_proportion(fit[best]):
        log.info(f"The best {column} is outside [0, 1], so the top 5% are kept.")
    elif n is None:
        size_column = positions(["n_samples"], header.cells)[0]
        size = parse_number(rows[best].cells[size_column], comma) if size_column >= 0 else math.nan
        if not size >= 1:
            raise InputError(f"{name} has no n_samples. Give the number of samples behind the fit with --n.")
        n = int(size)
    scored = np.flatnonzero(~np.isnan(fit))
    kept = [header, *(rows[place] for place in scored[family(fit[scored], n or 1, alpha, method)])]
    texts = ("".join(lines[row.line - row.height : row.line]) for row in kept)
    return "".join(text if text.endswith(("\n", "\r")) else text + "\n" for text in texts)
