"""The tables that a signature run writes."""

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.signature.findings import Family
from gaforge.signature.genome.population import LANGUAGES, Population
from gaforge.signature.models.linear_jury import VIEWS, LinearJury
from gaforge.signature.output.formula import formulas
from gaforge.signature.scoring.pool import Pool
from gaforge.signature.scoring.scorer import Scorer
from gaforge.stats.metrics import mean_metrics


def model_table(models: Population, scorer: Scorer, on_test: Scorer | None) -> Columns:
    learned = zip(scorer.measure.rule_columns, scorer.rule_values(models), strict=True)
    rule = {name: values for name, values in learned if not np.isnan(values).all()}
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


def jury_table(jury: LinearJury, score_names: list[str]) -> Columns:
    """A row per feature, the weightiest first."""
    weights = np.array(jury.weights)
    order = np.argsort(-np.abs(weights).sum(axis=(0, 1)), kind="stable")
    scale = jury.scale.take(order)
    columns: Columns = {"feature": scale.features, "typical": scale.typical, "spread": scale.spread}
    for suffix, views in zip([f"_{name}" for name in score_names] or [""], weights, strict=True):
        columns |= {view + suffix: row[order] for view, row in zip(VIEWS, views, strict=True)}
    return columns


def _niche_columns(models: Population, scorer: Scorer) -> Columns:
    return {
        "language": np.array(LANGUAGES)[models.language],
        "data_type": np.array(scorer.pool.data_types)[models.data_type],
    }


def feature_table(pool: Pool, prevalence: Array, best: Array, further: dict[str, Array], test: str) -> Columns:
    """A row per preselected feature, the FBM's commonest first. `best` has the best model's features."""
    chosen = pool.chosen
    order = np.lexsort((chosen.significance, -prevalence))
    by_bayes = test == "bayesian_fisher"
    return {
        "feature": [pool.names[place] for place in order],
        "fbm_prevalence": prevalence[order],
        "in_best": np.isin(order, best).astype(int),
        **{name: values[order] for name, values in further.items()},
        "direction": chosen.direction[order],
        "log10_bayes_factor" if by_bayes else "p_value": np.abs(chosen.significance[order]),
    }


def add_means(family: Family, members: Population, scorer: Scorer, on_test: Scorer | None) -> None:
    """The FBM's mean size, fit and metrics."""
    family.k = float(members.k.mean())
    family.fit = float(members.fit.mean())
    rules = [scorer.measure.rule(np.atleast_2d(scores)) for scores in scorer.scores(members)]
    for split, samples in {"train": scorer, "test": on_test}.items():
        if samples is not None:
            scored = zip(rules, samples.scores(members), strict=True)
            measured = [samples.target.measure(rule.predict(np.atleast_2d(scores))) for rule, scores in scored]
            setattr(family, split, mean_metrics(measured))
