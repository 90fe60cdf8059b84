"""The tables that a signature run writes."""

from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.protocol import Model
from gaforge.signature.committee import Committee
from gaforge.signature.formula import formulas
from gaforge.signature.measures import decide
from gaforge.signature.population import LANGUAGES, Models
from gaforge.signature.regression import RegressionMeasure
from gaforge.signature.scorer import Scorer
from gaforge.stats.metrics import Prediction, mean_metrics, measure


def model_table(models: Models, scorer: Scorer, on_test: Scorer | None) -> Columns:
    if isinstance(scorer.measure, RegressionMeasure):
        rule = dict(zip(("slope", "intercept"), scorer.per_model(models, scorer.measure.lines), strict=True))
    else:
        cuts = scorer.cuts(models)
        rule = {"threshold": cuts.threshold} | (
            {} if np.isnan(cuts.lower).all() else {"reject_from": cuts.lower, "reject_to": cuts.upper}
        )
    tested: Array = on_test.per_model(models, on_test.measure.headline) if on_test else np.full(len(models), np.nan)
    if on_test and on_test.lacking is not None and on_test.lacking.any():
        tested[~on_test.can_score(models)] = np.nan
    return {
        "rank": np.arange(1, len(models) + 1),
        "fit": models.fit,
        "n_samples": np.full(len(models), scorer.n_samples),
        "k": models.k,
        **_niche_columns(models, scorer),
        **rule,
        f"train_{scorer.measure.headline_name}": scorer.per_model(models, scorer.measure.headline),
        f"test_{scorer.measure.headline_name}": tested,
        "formula": formulas(models, scorer.pool),
    }


def expert_table(jury: Model, experts: Models, scorer: Scorer, on_test: Scorer | None) -> Columns:
    if not isinstance(jury, Committee):
        return model_table(experts, scorer, on_test)
    return {
        "weight": jury.weights,
        "k": experts.k,
        **_niche_columns(experts, scorer),
        "formula": formulas(experts, scorer.pool),
    }


def _niche_columns(models: Models, scorer: Scorer) -> Columns:
    return {
        "language": np.array(LANGUAGES)[models.language],
        "data_type": np.array(scorer.pool.data_types)[models.data_type],
    }


def feature_table(scorer: Scorer, members: Models, further: dict[str, Array]) -> Columns:
    """A row per preselected feature, the FBM's commonest first."""
    pool, chosen = scorer.pool, scorer.pool.chosen
    usage = members.usage(len(pool))
    order = np.lexsort((chosen.significance, -usage))
    by_bayes = scorer.config.data.feature_selection_method == "bayesian_fisher"
    return {
        "feature": [pool.names[place] for place in order],
        "fbm_prevalence": usage[order] / len(members),
        "in_best": members.take(slice(1)).usage(len(pool))[order],
        **{name: values[order] for name, values in further.items()},
        "direction": chosen.direction[order],
        "log10_bayes_factor" if by_bayes else "p_value": np.abs(chosen.significance[order]),
    }


def family_means(members: Models, scorer: Scorer, on_test: Scorer | None) -> dict[str, Any]:
    """The FBM's mean size, fit and metrics."""
    means: dict[str, Any] = {"k": float(members.k.mean()), "fit": float(members.fit.mean())}
    cuts, n_classes = scorer.cuts(members), None if isinstance(scorer.measure, RegressionMeasure) else 2
    for split, samples in {"train": scorer, "test": on_test}.items():
        if samples is None:
            continue
        scores, may_reject = samples.scores(members), not np.isnan(cuts.lower).all()
        if isinstance(scorer.measure, RegressionMeasure):
            slope, intercept = scorer.per_model(members, scorer.measure.lines)[:, :, None]
            values = slope * scores + intercept
        else:
            values = decide(scores, cuts)
        predictions = (Prediction(*pair, may_reject=may_reject) for pair in zip(scores, values, strict=True))
        means[split] = mean_metrics([measure(samples.measure.y, prediction, n_classes) for prediction in predictions])
    return means
