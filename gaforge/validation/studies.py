"""Folds that are whole studies."""

import logging
from dataclasses import replace

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Cv
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError, listing
from gaforge.stats.metrics import Metrics
from gaforge.validation.folds import Fold, Result

log = logging.getLogger(__name__)

MAX_STUDIES = 200


def refuse_confounded(data: Dataset) -> None:
    studies = data.design.studies
    if studies is None:
        return
    names = np.unique(studies)
    if not 2 <= len(names) <= MAX_STUDIES:
        raise InputError(
            f"--study needs from 2 to {MAX_STUDIES} studies, and there are {len(names):,} ({listing(names, 4)}). "
            "For subjects or other small groups, use --group-by."
        )
    data.target.check_studies(studies)


def plan_folds(data: Dataset, settings: Cv) -> list[Fold]:
    """One for each study; the same for each shuffle; and, for the matrix, one that learns from each study alone."""
    studies = data.design.studies
    assert studies is not None
    folds = []
    for number, name in enumerate(np.unique(studies).tolist()):
        held_out = np.flatnonzero(studies == name)
        others = np.flatnonzero(studies != name)
        training = _apart_from(others, held_out, data)
        if 2 * len(training) < len(others):
            raise InputError(
                f"Most samples of the other studies share a subject, or are duplicates, with {name}. If each study "
                "numbers its own subjects, make their ids distinct; or pass --group-by none."
            )
        if len(training) < len(others):
            log.warning(
                f"{len(others) - len(training):,} samples share a subject with {name} or duplicate one there, so its fold does not learn from them."
            )
        folds.append(Fold(0, number, held_out, training=training, study=name))
    shuffles = [replace(fold, permutation=number) for number in range(1, settings.permutations + 1) for fold in folds]
    alone = [
        Fold(0, fold.number, fold.training, training=fold.held_out, source=fold.study)
        for fold in folds
        if fold.training is not None
    ]
    return folds + shuffles + (alone if settings.study_matrix else [])


def _apart_from(rows: Array, others: Array, data: Dataset) -> Array:
    groups = data.design.groups
    return rows if groups is None else rows[~np.isin(groups[rows], groups[others])]


def transfers(data: Dataset, fold: Fold, result: Result) -> dict[str, Metrics]:
    """What a model of one study reaches in each other. Empty if that study gave none."""
    if result.prediction is None or data.design.studies is None:
        return {}
    studies = data.design.studies[fold.held_out]
    places = {name: np.flatnonzero(studies == name) for name in np.unique(studies).tolist()}
    return {
        name: data.target.take(fold.held_out[rows]).measure(result.prediction.take(rows))
        for name, rows in places.items()
    }
