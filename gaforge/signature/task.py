"""The signature task: preselect, search, and keep the best model and a jury."""

from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field, TypeAdapter

from gaforge.config import Config
from gaforge.config.common import ClassFit, RegressionFit, correlation_of
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.data.weights import collapsed, refuse_weights
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.matrices import dense_width, is_sparse
from gaforge.runs.model import Model
from gaforge.signature.findings import SignatureFindings
from gaforge.signature.models.adjusted import Adjusted
from gaforge.signature.models.committee import Committee
from gaforge.signature.models.jury import Jury
from gaforge.signature.models.linear_jury import LinearJury
from gaforge.signature.models.panel import Signature, refuse_negatives
from gaforge.signature.models.scorecard import Scorecard
from gaforge.signature.scoring.known import Known
from gaforge.signature.scoring.pool import Pool, imputed
from gaforge.signature.scoring.preselection import preselect
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.suitability import refuse_unsuited

if TYPE_CHECKING:
    from gaforge.signature.fitted_card import FittedCard
    from gaforge.signature.fitted_population import FittedPopulation

FINDINGS = SignatureFindings


def target_kind(config: Config) -> TargetKind:
    fit = config.general.fit
    return "continuous" if fit in get_args(RegressionFit) else "classes" if fit in get_args(ClassFit) else "any"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return (correlation_of(config.general.fit), "auc")


def load_model(plain: Any) -> Model:
    return TypeAdapter(
        Annotated[Scorecard | LinearJury | Adjusted | Signature | Jury | Committee, Field(discriminator="kind")]
    ).validate_python(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    if len(train) < 3:
        raise InputError(f"A signature needs at least 3 labelled training samples, and there are {len(train)}.")
    refuse_unsuited(train.target, config)
    if not config.general.card_language:
        refuse_weights(
            train.target, "A search in Gpredomics' languages", "its fit counts samples in sorted order, each once"
        )
    train.target.refuse_unlearnable()
    if "log" in config.general.data_type:
        refuse_negatives(train.X, train.samples, train.features)
    if config.general.card_language == "balance":
        refuse_negatives(train.X, train.samples, train.features, "A balance is for abundances; use --language points.")


def fit(train: Dataset, config: Config, context: Context) -> "FittedCard | FittedPopulation":
    train = collapsed(train) if config.general.card_language else train
    train, fill = imputed(train, config.data.missing)
    is_capped = config.general.algo == "stable" or is_sparse(train.X)
    most = dense_width(len(train)) if is_capped else None
    chosen = preselect(train.X, train.target, train.features, config.data, context.threads, most, Known.if_any(train))
    pool = Pool.learn(train, chosen, fill, config.general)
    # Each is imported when it is needed: start-up is much of a run.
    if config.general.card_language:
        from gaforge.signature.fitted_card import FittedCard

        return FittedCard(train, pool, config, context)
    from gaforge.signature.fitted_population import FittedPopulation

    return FittedPopulation(train, fill, Scorer.for_search(train, pool, config, context), config, context)
