"""Slow, obvious twins of the kernels. They share no code with gaforge."""

import math
import re
from fractions import Fraction


def value(x, data_type, epsilon, centre=0.0, spread=1.0):
    if data_type == "prev":
        return float(x > epsilon)
    if data_type == "log":
        return math.log(max(x, epsilon) / epsilon)
    return (x - centre) / spread if data_type == "zscore" else x


def score(values, coefficients, language, epsilon):
    terms = [(values[feature], coefficient) for feature, coefficient in sorted(coefficients.items())]
    if language == "ratio":
        return sum(v for v, c in terms if c > 0) / (sum(v for v, c in terms if c < 0) + epsilon)
    return sum(v * c for v, c in terms)


def auc(scores, y):
    pairs = [(a, b) for a, ya in zip(scores, y, strict=True) if ya for b, yb in zip(scores, y, strict=True) if not yb]
    return sum((a > b) + (a == b) / 2 for a, b in pairs) / len(pairs)


def objective(fit, calls, y, fr_penalty):
    """In exact fractions; mcc and g_mean as their signed squares."""
    tp, fp, fn, tn = (
        sum(bool(call) == c and bool(truth) == t for call, truth in zip(calls, y, strict=True))
        for c, t in [(True, True), (True, False), (False, True), (False, False)]
    )

    def share(part, whole):
        return Fraction(part, whole) if whole else Fraction(0)

    se, sp, f = share(tp, tp + fn), share(tn, tn + fp), Fraction(fr_penalty)
    agreement = tp * tn - fp * fn
    return {
        "auc": se + sp - 1,
        "sensitivity": (se + f * sp) / (1 + f),
        "specificity": (sp + f * se) / (1 + f),
        "f1_score": share(2 * tp, 2 * tp + fp + fn),
        "ppv": share(tp, tp + fp),
        "npv": share(tn, tn + fn),
        "g_mean": se * sp,
        "mcc": share(agreement * abs(agreement), (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    }[fit]


def best_threshold(scores, y, fit, fr_penalty=0.0, beyond=None):
    candidates = [*sorted(set(scores)), beyond or max(scores) + 1]
    values = [objective(fit, [s >= candidate for s in scores], y, fr_penalty) for candidate in candidates]
    best = max(values)
    return candidates[values.index(best)], math.sqrt(best) if fit in ("mcc", "g_mean") else float(best)


def formula_score(formula, sample):
    """Evaluate a printed formula on a mapping of feature names to cells."""
    body, _, meaning = formula.removeprefix("score = ").partition(", where ")
    scope = {"ln": math.log, "max": max, "min": min, "cells": sample}
    if meaning:
        name, definition = meaning.split("(x) = ")
        scope[name] = eval(f"lambda x: {definition}", scope)
    body = re.sub(r"`((?:[^`]|``)*)`", lambda match: f"cells[{match[1].replace('``', '`')!r}]", body)
    return eval(body, scope, dict(sample))


def diverse(models, groups, min_distance):
    """`models` are sets of (feature, sign)."""
    kept = []
    for place, model in enumerate(models):
        rivals = [models[other] for other in kept if groups[other] == groups[place]]
        if all(1 - Fraction(len(model & rival), len(model | rival)) >= min_distance for rival in rivals):
            kept.append(place)
    return kept


def draw_distinct(weights, uniforms):
    weights, drawn = list(weights), []
    for uniform in uniforms:
        point = uniform * sum(weights)
        drawn.append(next(place for place in range(len(weights)) if sum(weights[: place + 1]) > point))
        weights[drawn[-1]] = 0
    return drawn
