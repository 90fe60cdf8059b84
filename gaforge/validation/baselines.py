"""What standard models reach on the same folds."""

from dataclasses import replace

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.categories import encode_levels
from gaforge.data.cells import is_missing, looks_numeric, parse_number
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.names import positions
from gaforge.io.ids import is_subject
from gaforge.matrices import dense_columns, dense_width, is_sparse
from gaforge.targets import Prediction
from gaforge.validation.folds import ALONE

_MOST_ALONE = 50


def baseline_predictions(train: Dataset, held_out: Dataset, config: Config, seed: int) -> dict[str, Prediction]:
    target = train.target
    omics = config.general.task == "signature"
    if is_sparse(train.X):
        train, held_out = _commonest_features(train, held_out)
    encoder = Encoder.learn(train)
    X = encoder.transform(train)
    unseen = encoder.transform(held_out)
    forest = target.forest(X, unseen, seed)
    found = {} if forest is None else {"random_forest": forest}
    found["lasso"] = lasso_prediction(train, held_out, omics, seed)
    if omics and (tables := _annotation_tables(train, held_out, [config.cv.group_by, config.cv.study])):
        encoder = Encoder.learn(tables[0], "standard")
        parts = {"annotations": encoder}
        for place, name in enumerate(encoder.features[:_MOST_ALONE]):
            parts[ALONE + name] = encoder.only(np.arange(len(encoder.features)) == place)
        for name, part in parts.items():
            found[name] = target.ridge(*map(part.transform, tables))
    return {name: held_out.target.exposed(prediction) for name, prediction in found.items()}


def lasso_prediction(train: Dataset, held_out: Dataset, as_logs: bool, seed: int) -> Prediction:
    encoder = Encoder.learn(train)
    X = encoder.transform(train)
    unseen = encoder.transform(held_out)
    if as_logs and X.min() >= 0 and X.any():
        floor = X[X > 0].min()
        X = np.log(X + floor)
        unseen = np.log(np.maximum(unseen, 0) + floor)
    return train.target.lasso(*_standardised(X, unseen), train.design, seed)


def _commonest_features(train: Dataset, held_out: Dataset) -> list[Dataset]:
    """As many as a dense table can hold."""
    columns = np.sort(np.argsort(-np.diff(train.X.indptr), kind="stable")[: dense_width(len(train))])
    names = [train.features[column] for column in columns]
    return [replace(data, X=dense_columns(data.X, columns), features=names) for data in (train, held_out)]


def _standardised(X: Array, unseen: Array) -> tuple[Array, Array]:
    centre = X.mean(axis=0)
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    return (X - centre) / spread, (unseen - centre) / spread


def _annotation_tables(train: Dataset, held_out: Dataset, units: list[str]) -> list[Dataset]:
    """The sample annotations as predictors. Ids, groups and studies are left out, since no held-out one is ever seen."""
    titles = list(train.annotations)
    names = [
        title
        for place, (title, cells) in enumerate(train.annotations.items())
        if title and place not in positions(units, titles) and not is_subject(title, cells)
    ]
    text = [
        name
        for name in names
        if not all(is_missing(cell) or looks_numeric(cell) for cell in set(train.annotations[name]))
    ]
    names = [name for name in names if name not in text or len(set(train.annotations[name])) <= len(train) // 2]
    if not names:
        return []
    tables = []
    for data in (train, held_out):
        columns = []
        levels = {}
        for name in names:
            if name in text:
                codes, levels[name] = encode_levels(data.annotations[name])
                columns.append(codes)
            else:
                columns.append(np.array([parse_number(cell, "," in cell) for cell in data.annotations[name]]))
        tables.append(Dataset(np.column_stack(columns), names, data.samples, data.target, levels=levels))
    return tables
