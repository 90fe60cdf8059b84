import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

import gaforge
from gaforge import (
    GeneticSelector,
    PairRows,
    PartitionClassifier,
    ReSC,
    ReSCClassifier,
    SignatureClassifier,
    SignatureRegressor,
)
from gaforge.errors import InputError
from gaforge.simulate.tabular import imbalanced, regression

SMALL_STABLE = {"stable.resamples": 2, "stable.searches": 6}
QUICK = [
    SignatureClassifier(settings=SMALL_STABLE),
    SignatureRegressor(settings=SMALL_STABLE),
    GeneticSelector(folds=2, n_gen=2),
    PartitionClassifier(6, pop_size=4, generations=0, distance="manhattan", settings={"partition.refine": 1}),
    ReSCClassifier("single", settings={"resc.variants": "GA1", "resc.generations": 0}),
    ReSC(generations=1),
    PairRows(),
]


def expected_failures(estimator):
    """test_weights.py shows the equivalence on tables that can be split."""
    reason = {
        SignatureClassifier: "the check's weights leave a class of one sample, which is refused",
        GeneticSelector: "the check shuffles the weighted rows, and the folds follow the rows",
    }.get(type(estimator))
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse") if reason}


@parametrize_with_checks(QUICK, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_signature_estimator_is_the_command(cli, cohort):
    X, y = (pd.read_csv(cohort / name, sep="\t", index_col=0) for name in ("X.tsv", "y.tsv"))
    model = pickle.loads(pickle.dumps(SignatureClassifier(random_state=4).fit(X.T, y["class"] == "case")))
    run = cli.run("signature", cohort / "X.tsv", "--labels", cohort / "y.tsv", "--seed=4")
    assert (model.formula_, model.features_) == (run.summary["best"]["formula"], run.summary["best"]["features"])
    assert model.predict(X.T).tolist() == (run.table("predictions.csv").prediction == "case").tolist()
    assert list(model.feature_names_in_) == list(X.index)


def test_a_selector_keeps_names_in_a_grid_search():
    data, planted = regression("easy", seed=2)
    pipeline = Pipeline([("select", GeneticSelector(random_state=0)), ("model", LinearRegression())])
    search = GridSearchCV(pipeline, {"select__max_features": [2, 5]}, cv=3).fit(
        pd.DataFrame(data.X, columns=data.features), data.y
    )
    assert set(search.best_estimator_["select"].get_feature_names_out()) == set(planted)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (SignatureClassifier(data_type="raw", language="ter,bin", settings=SMALL_STABLE), {"model": ["best", "jury"]}),
        (PartitionClassifier(generations=1, class_weight={1: 5}), {"max_centroids": [2, 4]}),
        (ReSCClassifier(), {"min_recall": [0.8]}),
        (make_pipeline(ReSC(), PairRows(), LogisticRegression()), {"resc__variant": ["GA1", "GA6"]}),
    ],
)
def test_classifiers_work_in_a_grid_search(estimator, grid):
    data = imbalanced(features=4)
    estimator.set_params(**{name: 0 for name in estimator.get_params() if name.endswith("random_state")})
    assert (
        GridSearchCV(estimator, grid, cv=2, scoring="roc_auc", error_score="raise")
        .fit(pd.DataFrame(data.X).add_prefix("x"), data.codes)
        .best_score_
        > 0.7
    )


def test_frames_may_hold_text_and_gaps():
    X = pd.DataFrame({"colour": ["red", "blue", None] * 20, "size": pd.array([1, None, 3, 4] * 15, dtype="Int64")})
    y = np.array(["a", "b", "c"] * 20)
    model = PartitionClassifier(random_state=0).fit(X, y)
    assert model.predict(X[::-1]).tolist() == y[::-1].tolist()
    assert model.prototypes_["class"][model.apply(X) - 1].tolist() == y.tolist()
    sampler = ReSC(random_state=0)
    pairs, labels = sampler.fit_resample(X, pd.Series(y == "a"))
    assert list(pairs) == ["colour_1", "size_1", "colour_2", "size_2"]
    assert (labels.sum(), len(labels), len(sampler.set_n_)) == (400, 800, 10)


@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_dataframe_column_names_consistency",
    ],
)
def test_pair_rows_passes_the_checks_on_names_and_output(check):
    getattr(estimator_checks, check)("PairRows", PairRows())


def test_a_pipeline_of_pairs_gives_named_frames_and_takes_groups():
    data = imbalanced(features=2)
    X = pd.DataFrame(data.X, columns=["a", "b"], index=np.arange(len(data)) + 100)
    pipeline = make_pipeline(ReSC(generations=1), PairRows(), LogisticRegression()).set_output(transform="pandas")
    pipeline.fit(X, data.y, resc__groups=np.arange(len(X)) // 2)
    doubled = pipeline["pairrows"].transform(X)
    assert list(doubled) == list(pipeline[-1].feature_names_in_) == ["a_1", "b_1", "a_2", "b_2"]
    assert doubled.b_2.equals(X.b)
    with pytest.raises(ValueError, match="feature names"):
        pipeline.predict(X[["b", "a"]])
    with pytest.raises(InputError, match="groups"):
        ReSC().fit_resample(X, data.y, groups=[1, 2])


@pytest.mark.parametrize("estimator", QUICK[:-1], ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", "b", None] * 10,
        ["a", "b", "b", np.nan] * 10,
        ["a", "b", "b", ""] * 10,
        np.array([0, 1, 1, np.nan] * 10),
        pd.Series(["a", "b", "b", None] * 10, dtype="string"),
        pd.Series([True, False, False, None] * 10, dtype="boolean"),
        pd.Categorical(["a", "b", "b", None] * 10),
    ],
)
def test_a_missing_label_is_an_input_error(estimator, labels):
    with pytest.raises(InputError, match="missing values"):
        clone(estimator).fit(np.random.default_rng(0).normal(size=(40, 3)), labels)


def test_class_weight_takes_boolean_labels():
    data = imbalanced(features=2)
    called = [
        PartitionClassifier(class_weight={True: weight, 0: 1}, generations=0, random_state=0)
        .fit(data.X, data.y == 1)
        .predict(data.X)
        .mean()
        for weight in (1, 30)
    ]
    assert called[0] + 0.15 < called[1]


@pytest.mark.parametrize("name", gaforge.__all__)
def test_the_docstring_names_every_parameter_and_its_example_holds(name):
    estimator = getattr(gaforge, name)
    assert [parameter for parameter in estimator().get_params() if parameter not in estimator.__doc__] == []
    assert "Attributes" in estimator.__doc__
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {name: estimator}, name, None, 0)
    assert example.examples
    assert doctest.DocTestRunner().run(example).failed == 0
