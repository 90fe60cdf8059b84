"""A test table must be labelled, and new to the model."""

import numpy as np

from gaforge.data.categories import category_key
from gaforge.data.dataset import Dataset
from gaforge.data.groups import duplicate_codes
from gaforge.data.names import positions
from gaforge.errors import InputError, listing
from gaforge.io import ids
from gaforge.io.reading import Reading
from gaforge.matrices import joined, sketch


def refuse_unusable_test(train: Dataset, test: Dataset, reading: Reading, path: str, checks_groups: bool) -> None:
    if np.isnan(test.y).all():
        raise InputError(f"No sample of {path} has a known target. Set data.ytest, or use `gaforge predict` for it.")
    remedy = "so its figures would be too high. Remove them from one of the tables"
    subject_columns = _subject_columns(train, test, reading) if checks_groups else ()
    for title, ours, theirs in subject_columns:
        known = {category_key(cell) for cell in set(ours) if cell}
        if shared := [cell for cell in dict.fromkeys(theirs) if category_key(cell) in known]:
            raise InputError(
                f"{path} shares {len(shared):,} values of '{title}' with the training table ({listing(shared)}), "
                f"{remedy} or, if equal values are not the same subject, pass --group-by none."
            )
    if repeated := _repeated_samples(train, test, bool(reading.id or reading.features_in_rows), checks_groups):
        raise InputError(
            f"{len(repeated):,} samples of {path} are also training samples ({listing(repeated)}), {remedy} "
            "or, if they are different samples with equal values, pass --group-by none."
        )
    if train.design.times is not None and test.design.times is not None and train.design.groups is None:
        within = (test.design.times > train.design.times.min()) & (test.design.times < train.design.times.max())
        if 2 * within.sum() > len(test):
            raise InputError(
                f"By '{reading.order_by}', {within.sum():,} samples of {path} lie between training samples, which "
                "flatters a series. Test on a later period or, if the samples are independent, pass --order-by none."
            )


def _subject_columns(train: Dataset, test: Dataset, reading: Reading) -> list[tuple[str, list[str], list[str]]]:
    """Also those that do not repeat within either table. Plain sample ids may be numbered alike in two cohorts."""
    ours = {reading.id: train.samples} | train.annotations
    titles = list(test.annotations)
    named = [
        title
        for title, cells in ours.items()
        if title and not ids.names_samples(title) and ids.is_subject(title, cells)
    ]
    wanted = list(dict.fromkeys([*reading.group_columns, *named]))
    found = zip(wanted, positions(wanted, titles), strict=True)
    return [(title, ours[title], test.annotations[titles[place]]) for title, place in found if place >= 0]


def _repeated_samples(train: Dataset, test: Dataset, has_ids: bool, under_any_id: bool) -> list[str]:
    """Equal values under the same id or, where chance cannot explain them, under any."""
    # Totals that were added in another order differ in their last bits.
    both = joined([train.X[:, positions(test.features, train.features)], test.X], axis=0)
    both = sketch(both.astype(np.float32).astype(float))
    X = both[: len(train)]
    test_X = both[len(train) :]
    row_of = {sample: row for row, sample in enumerate(train.samples)} if has_ids else {}
    repeated = {
        row
        for row, sample in enumerate(test.samples)
        if sample in row_of and np.allclose(test_X[row], X[row_of[sample]], rtol=1e-6, atol=0, equal_nan=True)
    }
    if X.shape[1] < 5 and 2 * len(repeated) < len(test):  # a few columns agree by chance
        repeated = set()
    if (
        under_any_id
        and (codes := duplicate_codes(both, np.concatenate([train.target.identity, test.target.identity]))) is not None
    ):
        repeated.update(np.flatnonzero(np.isin(codes[len(X) :], codes[: len(X)])).tolist())
    return [test.samples[row] for row in sorted(repeated)]
