"""The select task."""

import logging
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from gaforge.config import Config
from gaforge.config.tabular import Select
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.data.names import require
from gaforge.data.weights import collapsed, refuse_weights
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.runs.model import Model
from gaforge.select.criteria import CRITERIA
from gaforge.select.estimators import CLASSIFIERS
from gaforge.select.findings import SelectionFindings
from gaforge.select.fitness import Fitness, Supplied, is_likelihood, linear_alpha
from gaforge.select.fitted import FittedSelection
from gaforge.select.likelihood import LIKELIHOODS
from gaforge.select.model import LinearModel, UnsavedModel
from gaforge.select.scorer import are_whole
from gaforge.targets import OutcomeKind

log = logging.getLogger(__name__)

MAX_POPULATION_CELLS = 50_000_000
_FEWEST_ROWS = 4
_HAVE_A_THRESHOLD = ("binary",)
_USUAL_MODELS: dict[OutcomeKind, str] = {
    "binary": "logistic",
    "multiclass": "logistic",
    "continuous": "linear",
    "survival": "cox",
}
FINDINGS = SelectionFindings
_NOTHING = Supplied()


def target_kind(config: Config) -> TargetKind:
    settings = config.select
    if settings.model is None and not settings.exposure:
        return "numbers_if_several"
    if settings.model == "cox" and not config.has_time:
        raise InputError(
            "A Cox model needs follow-up times. Name their column with --time, and the event with --target."
        )
    return "classes" if settings.model in CLASSIFIERS else "continuous"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return ()


def load_model(plain: Any) -> Model:
    return TypeAdapter(Annotated[LinearModel | UnsavedModel, Field(discriminator="kind")]).validate_python(plain)


def _settled(settings: Select, train: Dataset, supplied: Supplied) -> Select:
    """With the model and the criterion that suit the table, where those are unset."""
    usual = "poisson" if settings.exposure else _USUAL_MODELS[train.target.kind]
    settings = settings.model_copy(update={"model": settings.model or usual})
    is_wide = is_likelihood(settings, supplied) and len(train.features) > len(train)
    return settings.model_copy(update={"fitness_function": settings.fitness_function or ("ebic" if is_wide else "cv")})


def check(train: Dataset, test: Dataset | None, config: Config, supplied: Supplied = _NOTHING) -> None:
    settings = _settled(config.select, train, supplied)
    count = len(train.features)
    if supplied.scorer and settings.model in ("poisson", "cox"):
        raise InputError("poisson and cox are fitted and judged by their likelihood. Leave scoring unset.")
    if len(train) < _FEWEST_ROWS:
        raise InputError(f"Too few rows: {_FEWEST_ROWS} with a known target are needed, and there are {len(train)}.")
    if len(train) < 2 * settings.folds and settings.fitness_function not in CRITERIA and not supplied.splits:
        raise InputError(
            f"Too few rows: {settings.folds} folds need {2 * settings.folds} with a known target, and there are "
            f"{len(train)}. Lower select.folds."
        )
    if not train.target.varies or is_likelihood(settings, supplied):
        train.target.refuse_unlearnable()
    if (settings.min_recall or settings.false_negative_cost) and train.target.kind not in _HAVE_A_THRESHOLD:
        raise InputError(f"--recall and --cost need two classes, and this run is for {train.target.description}.")
    if train.target.weights is not None and are_whole(train.target.weights):
        log.warning(
            f"Whole-number weights count as repeated rows, so criteria and standard errors rest on "
            f"{train.target.weights.sum():,.0f} rows. If they are sampling weights, divide them by their mean."
        )
    if settings.min_features > count:
        raise InputError(f"select.min_features is {settings.min_features}, but there are {count} features. Lower it.")
    if 0 < settings.max_features < len(set(require(settings.keep, train.features, "select.keep", "the table"))):
        raise InputError(
            f"select.keep names more features than select.max_features, {settings.max_features}. Raise that."
        )
    usual_size = 0 if is_likelihood(settings, supplied) else 2 * count
    if (settings.pop_size or usual_size) * count > MAX_POPULATION_CELLS:
        raise InputError(
            f"With {count:,} features the limit on select.pop_size is {MAX_POPULATION_CELLS // count:,}. Lower it."
        )
    if settings.model in (*LIKELIHOODS, "linear") and settings.fitness_function != "ebic" and count > len(train):
        log.warning(
            "With more features than rows, some fit by luck under any criterion but --fitness ebic. Use that, and --cv."
        )


def fit(train: Dataset, config: Config, context: Context, supplied: Supplied = _NOTHING) -> FittedSelection:
    settings = _settled(config.select, train, supplied)
    name = settings.model if supplied.estimator is None else type(supplied.estimator).__name__
    if linear_alpha(settings, supplied) is None and not is_likelihood(settings, supplied):
        refuse_weights(train.target, f"select with {name}", "its estimator is refitted and scored by rows")
    elif not supplied.splits:
        train = collapsed(train)
    return FittedSelection(Fitness(train, settings, context, supplied), str(name), context)
