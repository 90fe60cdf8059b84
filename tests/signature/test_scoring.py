import subprocess
import sys
from fractions import Fraction

import naive
import numpy as np
import pytest
from builders import coefficients_of, dataset, models_of, scorer_for
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score

from gaforge.signature.genome.population import RATIO
from gaforge.signature.genome.ranking import diverse, ranked
from gaforge.signature.output.formula import formulas

CELLS = st.sampled_from([0.0, 0.0, 1e-6, 1e-5, 0.25, 1.0]) | st.floats(1e-7, 10)
FITS = ["auc", "sensitivity", "specificity", "mcc", "f1_score", "npv", "ppv", "g_mean"]


@st.composite
def cases(draw):
    n0, n1, count = draw(st.integers(1, 20)), draw(st.integers(1, 20)), draw(st.integers(2, 20))
    X = draw(arrays(float, (n0 + n1, count), elements=CELLS))
    X[:, 0] = draw(CELLS)
    language = draw(st.sampled_from(["bin", "ter", "ratio", "pow2"]))
    allowed = {"bin": [1], "pow2": [-64, -4, -1, 1, 2, 64]}.get(language, [-1, 1])
    model = draw(st.dictionaries(st.integers(0, count - 1), st.sampled_from(allowed), min_size=1))
    if language == "ratio":
        model |= {0: 1, 1: -1}
    return dataset(X, [0] * n0 + [1] * n1), model, language


@given(cases(), st.sampled_from(["raw", "prev", "log", "zscore"]))
def test_scores_auc_and_formula_agree_with_their_twins(case, data_type):
    data, model, language = case
    scorer = scorer_for(data, {"general.data_type": data_type})
    models = scorer.evaluated(models_of([model], language))
    scores = scorer.scores(models)[0]
    spread = [column.std() if np.ptp(column) else 1.0 for column in data.X.T]
    values = [
        [naive.value(x, data_type, 1e-5, data.X[:, j].mean(), spread[j]) for j, x in enumerate(row)] for row in data.X
    ]
    close = {"rel": 1e-6, "abs": 1e-6}
    if np.ptp(data.X, axis=0)[np.ptp(data.X, axis=0) > 0].min(initial=1) > 1e-7:
        assert scores == pytest.approx([naive.score(row, model, language, 1e-5) for row in values], **close)
    formula = formulas(models, scorer.pool)[0]
    printed = [naive.formula_score(formula, dict(zip(data.features, row, strict=True))) for row in data.X.tolist()]
    assert scores == pytest.approx(printed, **close)
    assert models.fit[0] == pytest.approx(naive.auc(scores.tolist(), data.y), abs=1e-12)
    assert models.fit[0] == pytest.approx(roc_auc_score(data.y, scores), abs=1e-12)


@pytest.mark.parametrize("fit", FITS)
@given(case=cases())
def test_threshold_and_fit_equal_the_twin(fit, case):
    data, model, language = case
    scorer = scorer_for(data, {"general.data_type": "prev", "general.fit": fit, "general.fr_penalty": 0.5})
    models = scorer.evaluated(models_of([model], language))
    threshold, best = naive.best_threshold(scorer.scores(models)[0].tolist(), data.y, fit, 0.5)
    assert scorer.rule_values(models)[0, 0] == threshold
    assert fit == "auc" or models.fit[0] == pytest.approx(best)


def test_penalties_are_subtracted():
    X = np.array([[0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [0, 0], [1, 0]])
    data = dataset(X, [0, 0, 0, 0, 1, 1, 1, 1])
    data.feature_annotations["feature_penalty"] = ["0.3", "-2"]
    weights = {"general.k_penalty": 0.01, "general.bias_penalty": 0.2, "general.user_penalties_weight": 0.5}
    scorer = scorer_for(data, {"general.data_type": "raw"} | weights)
    fit = scorer.evaluated(models_of([{0: 4, 1: -2}], "pow2")).fit[0]
    assert fit == pytest.approx(0.625 - 2 * 0.01 - 0.2 * 0.75 - 0.5 * 0.3 * 4 / 6)


def test_ranking_drops_clones_only_within_a_niche_and_prefers_small_models():
    models = models_of([{0: 1, 1: -1, 2: 1}, {0: 1, 1: -1}, {0: 1, 1: -1}, {0: 1, 1: -1}], ["ter"] * 3 + ["ratio"])
    models.fit[:] = [0.9000001, 0.9, 0.9, 0.8]
    assert ranked(models).k.tolist() == [2, 3, 2]


@pytest.mark.parametrize(("count", "features", "percent"), [(200, 6, 50), (1500, 30, 20)])
def test_diversity_filter_equals_the_twin(count, features, percent):
    rng = np.random.default_rng(0)
    drawn = [
        {int(f): int(rng.choice([-2, -1, 1])) for f in rng.choice(features, rng.integers(1, 6), replace=False)}
        for _ in range(count)
    ]
    models = models_of(drawn, list(rng.choice(["ter", "pow2", "ratio"], count, p=[0.5, 0.45, 0.05])))
    signed = [{(feature, c > 0) for feature, c in model.items()} for model in coefficients_of(models)]
    expected = naive.diverse(signed, (models.language == RATIO).tolist(), Fraction(percent, 100))
    assert diverse(models, percent / 100).tolist() == expected


def test_a_cached_kernel_loads_without_the_compiler():
    script = (
        "import sys, numpy; from gaforge.stats.separation import sorted_auc;"
        "print(sorted_auc(numpy.array([[0.0, 1.0]]), 1)[0], 'numba.np.arraymath' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert outputs[1].split() == ["1.0", "False"]


@given(cases(), st.sampled_from(["raw", "prev", "log", "zscore"]), st.integers(1, 70))
def test_single_precision_scores_alike_and_counts_pairs_exactly(case, data_type, copies):
    data, model, language = case
    exact = scorer_for(data, {"general.data_type": data_type})
    quick = exact.in_single_precision()
    models = models_of([model] * copies, language)
    scores = quick.scores(models)
    if (language, data_type) != ("ratio", "zscore"):  # whose denominator may cancel
        largest = 64 * len(model) * np.abs(exact.values.planes).max()
        assert scores == pytest.approx(exact.scores(models), rel=1e-5, abs=1e-6 * largest)
    assert quick.evaluated(models).fit == pytest.approx([roc_auc_score(data.y, scores[0])] * copies, abs=1e-12)


def test_values_that_need_all_their_digits_keep_them():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3)), np.arange(40) // 20
    precisions = [
        scorer_for(dataset(cells, y), {"general.data_type": "raw"}).in_single_precision().values.flat.dtype
        for cells in (X, X + 1e6, X * 1e30, X * 1e-30)
    ]
    assert precisions == [np.float32, np.float64, np.float64, np.float64]
