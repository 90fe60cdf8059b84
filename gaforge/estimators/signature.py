"""Signatures as estimators."""

from typing import Any, Self, get_args

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length

from gaforge.arrays import Array
from gaforge.config.common import CardLanguage
from gaforge.errors import InputError
from gaforge.estimators.base import Classifier, Wrapper
from gaforge.evolution.context import Context
from gaforge.io.frames import survival_target
from gaforge.targets import Target


class _Signature(Wrapper):
    _task = "signature"
    _keys = {
        "algo": "general.algo",
        "language": "general.language",
        "size": "stable.k_max",
        "data_type": "general.data_type",
    }

    def __init__(
        self,
        algo: str = "stable",
        *,
        language: str | None = None,
        size: int | None = None,
        data_type: str | None = None,
        metric: str | None = None,
        model: str = "best",
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.algo = algo
        self.language = language
        self.data_type = data_type
        self.metric = metric
        self.model = model
        self.size = size
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = "log" in (self.data_type or "") or self.language == "balance"
        return tags

    @property
    def _makes_a_card(self) -> bool:
        return self.algo == "stable" and not self.data_type and self.language in (None, *get_args(CardLanguage))

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Self:
        import pandas as pd

        from gaforge.signature import task
        from gaforge.signature.fitted_card import FittedCard
        from gaforge.signature.output.card import card_table

        config = self._config({"general.fit": self.metric})
        train = self._training_data(X, y, config, groups, sample_weight).in_id_order()
        config = config.for_values(self.reading_.has_negatives, self.reading_.missing)
        if config.general.fit not in ("auto", *train.target.fits):
            raise InputError(f"metric='{config.general.fit}' does not suit a {type(self).__name__}.")
        if config.general.threshold_ci_n_bootstrap or config.voting.vote:
            raise InputError(
                "A scikit-learn estimator cannot reject samples. Use the command for a vote or a threshold interval."
            )
        if ("log" in config.general.data_type or self.language == "balance") and self.reading_.has_negatives:
            raise InputError("Negative values in data: a balance and the log data type need values of 0 or more.")
        task.check(train, None, config)
        fitted = task.fit(train, config, Context.of(config))
        if self.model not in fitted.models:
            raise InputError(f"model='{self.model}' is not available. Use 'best' or, with algo='stable', 'jury'.")
        self._keep(fitted.models[self.model], train)
        self.features_ = self.model_.used_features()
        self.formula_ = fitted.formula
        if isinstance(fitted, FittedCard):
            self.confirmed_ = fitted.confirmed
            self.scorecard_ = pd.DataFrame(card_table(fitted.described_card))
        return self


class SignatureClassifier(_Signature, Classifier):
    """A few features that tell two or more classes apart. Samples are rows.

    Parameters
    ----------
    algo : str, default="stable"
        The search; the others are Gpredomics'.
    language : str, optional
        "points" (the default of stable) or "balance" give a score card. Any of "bin,ter,ratio,pow2" give a formula.
    size : int, optional
        Most features of stable; 20 if unset.
    data_type : str, optional
        Any of "raw,prev,log,zscore", for formulas.
    metric : str, optional
        What the search maximises; "auc" if unset.
    model : {"best", "jury"}, default="best"
        The jury of stable predicts better, and needs every preselected feature.
    settings : dict, optional
        Further keys, such as ``{"data.kind": "counts"}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    features_ : list of str
    formula_ : str
    scorecard_ : DataFrame
        Of a score card: a row for each feature.
    confirmed_ : list of str
        Of a score card: the features that pass the false discovery test.
    threshold_ : float or None
        With two classes, the score from which the second is predicted.
    classes_ : ndarray

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(120, 20))
    >>> y = 2 * X[:, 3] + rng.normal(size=120) > 0
    >>> SignatureClassifier(size=1, random_state=0).fit(X, y).features_
    ['x3']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._makes_a_card
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        self._fit(X, y, groups, sample_weight)
        self.threshold_ = self.model_.model_dump(include={"rule"})["rule"].get("threshold")
        return self

    @available_if(lambda self: self._makes_a_card or self.model == "jury")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._prediction(X).probabilities)

    def decision_function(self, X: Any) -> Array:
        """For two classes, the score less the threshold; for more, the logarithm of each one's probability."""
        prediction = self._prediction(X)
        if self.threshold_ is None:
            return np.log(np.maximum(np.asarray(prediction.probabilities), np.finfo(float).tiny))
        # A score on the threshold is positive, so that is taken one step lower.
        return prediction.score - np.nextafter(self.threshold_, -np.inf)


class SignatureRegressor(RegressorMixin, _Signature):  # type: ignore[misc]
    """A few features that predict a number, with a fitted slope and intercept. Samples are rows.

    Parameters
    ----------
    algo : str, default="stable"
        The search; the others are Gpredomics'.
    language : str, optional
        "points" (the default of stable) or "balance" give a score card. Any of "bin,ter,ratio,pow2" give a formula.
    size : int, optional
        Most features of stable; 20 if unset.
    data_type : str, optional
        Any of "raw,prev,log,zscore", for formulas.
    metric : str, optional
        What the search maximises; "pearson" if unset.
    model : {"best", "jury"}, default="best"
        The jury of stable predicts better, and needs every preselected feature.
    settings : dict, optional
        Further keys, such as ``{"data.kind": "counts"}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    features_ : list of str
    formula_ : str
    scorecard_ : DataFrame
        Of a score card: a row for each feature.
    confirmed_ : list of str
        Of a score card: the features that pass the false discovery test.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(120, 20))
    >>> y = 2 * X[:, 3] + rng.normal(size=120)
    >>> SignatureRegressor(size=1, random_state=0).fit(X, y).features_
    ['x3']
    """

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        return self._fit(X, y, groups, sample_weight)

    def predict(self, X: Any) -> Array:
        return self._prediction(X).value


class SignatureSurvival(_Signature):
    """A few features that predict the time to an event. `y` holds the event and the time, as in scikit-survival.

    Parameters
    ----------
    algo : str, default="stable"
        The search; the others are Gpredomics'.
    language : str, optional
        "points" (the default of stable) or "balance" give a score card. Any of "bin,ter,ratio,pow2" give a formula.
    size : int, optional
        Most features of stable; 20 if unset.
    data_type : str, optional
        Any of "raw,prev,log,zscore", for formulas.
    metric : str, optional
        What the search maximises; "concordance" if unset.
    model : {"best", "jury"}, default="best"
        The jury of stable predicts better, and needs every preselected feature.
    settings : dict, optional
        Further keys, such as ``{"data.kind": "counts"}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    features_ : list of str
    formula_ : str
    scorecard_ : DataFrame
        Of a score card: a row for each feature.
    confirmed_ : list of str
        Of a score card: the features that pass the false discovery test.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(120, 20))
    >>> times = rng.exponential(np.exp(-X[:, 3]))
    >>> y = np.rec.fromarrays([times < 2, times.clip(max=2)], names="event,time")
    >>> SignatureSurvival(size=1, random_state=0).fit(X, y).features_
    ['x3']
    """

    def _target(self, y: Any) -> Target:
        return survival_target(y)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        return self._fit(X, y, groups, sample_weight)

    def predict(self, X: Any) -> Array:
        """The risk score, which is higher for an earlier event."""
        return self._prediction(X).score

    def predict_survival(self, X: Any, times: Any) -> Array:
        """Samples x times: the probability of no event up to each time."""
        prediction = self._prediction(X)
        return np.column_stack([self.model_.survival(prediction, time) for time in np.ravel(times).tolist()])

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        prediction = self._prediction(X)
        check_consistent_length(prediction.score, y)
        return survival_target(y).measure(prediction).get("concordance", np.nan)
