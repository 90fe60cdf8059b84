"""LEfSe's input: no header, but a line of classes, perhaps lines of subclasses and subjects, and then the features."""

import numpy as np

from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    corner, *classes = table.header
    repeats = len(classes) >= 4 and 2 * len(set(classes)) <= len(classes) and all(classes)
    if not (corner and repeats and table.words[:, 0].all() and not np.isnan(table.values[:, 1:]).all()):
        return None
    return Layout(table, "LEfSe input", features_in_rows=True, header_is_variable=True)
