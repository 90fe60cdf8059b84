"""Whether the features on a card, and the confirmed ones, are those that were planted in a real table."""

import importlib.util
import time
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import header, row
from benchmarks.suite import load
from gaforge.evolution.context import Context
from gaforge.signature import task
from gaforge.stats.design import Design
from gaforge.stats.logistic import sigmoid
from gaforge.targets import of_classes

BACKGROUNDS = ("t2d", "crc_studies", "crohn_genera", "hmp2", "yachida_metabolites")
DRAWS = 50
PEER_DRAWS = 4


def planted(data, draw):
    """Six features that over 40% of the samples have, each worth ±0.9 logits per standard deviation of its logarithm."""
    rng = np.random.default_rng([2027, draw])
    logs = np.log(data.X / data.X.sum(axis=1, keepdims=True) + 1e-5)
    true = rng.choice(np.flatnonzero((data.X > 0).mean(axis=0) > 0.4), 6, replace=False)
    risk = ((logs[:, true] - logs[:, true].mean(axis=0)) / logs[:, true].std(axis=0)) @ rng.choice([-0.9, 0.9], 6)
    target = of_classes(rng.random(len(data)) < sigmoid(risk), ["0", "1"])
    return replace(data, target=target, design=Design()), {data.features[column] for column in true}, logs


def recovery(found, true):
    return len(true & set(found)) / len(true), len(set(found) - true) / max(len(found), 1)


def on_background(name):
    data, config, _ = load(name)
    figures = []
    for draw in range(DRAWS):
        table, true, _ = planted(data, draw)
        fitted = task.fit(table, config, Context(draw))
        shuffled = replace(table, target=table.target.take(np.random.default_rng(draw).permutation(len(table))))
        clean = not task.fit(shuffled, config, Context(draw)).confirmed
        card = fitted.models["best"].used_features()
        figures.append([len(card), *recovery(card, true), *recovery(fitted.confirmed, true), clean])
    return np.mean(figures, axis=0)


def beside_ipss():
    from ipss import ipss

    data, config, _ = load("t2d")
    figures = {"gaforge, confirmed": [], "IPSS, l1": []}
    for draw in range(PEER_DRAWS):
        table, true, logs = planted(data, draw)
        start = time.perf_counter()
        ours = task.fit(table, config, Context(draw)).confirmed
        middle = time.perf_counter()
        varying = np.flatnonzero(np.ptp(logs, axis=0) > 0)
        theirs = ipss(logs[:, varying], table.y, selector="l1", target_fdr=0.1)["selected_features"]
        figures["IPSS, l1"].append(
            [*recovery([data.features[varying[place]] for place in theirs], true), time.perf_counter() - middle]
        )
        figures["gaforge, confirmed"].append([*recovery(ours, true), middle - start])
    header(f"t2d, {PEER_DRAWS} draws, one thread", "Recall", "False share", "Seconds")
    for tool, found in figures.items():
        row(tool, *np.mean(found, axis=0))


def main():
    header(
        "Background",
        "Card: features",
        "recall",
        "false share",
        "Confirmed: recall",
        "false share",
        "Shuffled: none confirmed",
    )
    for name, figures in zip(BACKGROUNDS, Parallel(-1)(map(delayed(on_background), BACKGROUNDS)), strict=True):
        row(name, *figures)
    if importlib.util.find_spec("ipss"):
        beside_ipss()
