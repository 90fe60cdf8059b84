"""The three cohorts, and the fixed folds on which the peers were measured."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import real
from gaforge.config import make_config
from gaforge.io.training import load_training
from gaforge.validation.folds import Fold

COHORTS = {"qin2014": ("Xtrain.tsv", "Ytrain.tsv"), "t2d": ("X.tsv", "y.tsv"), "colorectal": ("X.tsv", "y.tsv")}


def files(name):
    return [str(real(f"omics/{name}/{file}")) for file in COHORTS[name]]


def fractions(name):
    data, reading = load_training(make_config(dict(zip(("data.X", "data.y"), files(name), strict=True))), "classes")
    return replace(data, X=data.X / 100) if reading.units == "percentages" else data


def fixed_folds(data):
    """The i-th sample of each class, in file order, is in fold i mod 5."""
    assigned = pd.Series(data.y).groupby(data.y).cumcount().to_numpy() % 5
    return [Fold(0, number, np.flatnonzero(assigned == number)) for number in range(5)]
