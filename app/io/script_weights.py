"""The parts of a scikit-learn script that apply row weights and class weights."""

from marginlab.core.datasets.split import DataSplit
from marginlab.core.errors import Refusal
from marginlab.core.learners import Learner

WEIGHTED_STATISTICS_SOURCE = """mean = np.average(X, axis=0, weights=weights)
variance = weights @ (X - mean) ** 2 / (weights.sum() - min(weights.max(), 1))
std = np.where(np.ptp(X, axis=0) > 0, np.sqrt(variance), 1)"""
METADATA_ROUTING_SOURCE = """from sklearn import set_config

set_config(enable_metadata_routing=True)
estimator.set_fit_request(sample_weight=True)"""


def generate_weights_source(split: DataSplit, learner: Learner) -> str:
    """Return source that defines `weights` and `sample_weight` for `split` and `learner`, or "" if none is needed.

    `weights` are the row weights. `sample_weight` also includes the class weights.
    """
    row_weights, class_weights = split.training_weights, dict(getattr(learner, "class_weight", ()))
    if row_weights is None and not class_weights:
        return ""
    factor_source = ""
    if class_weights:
        factor_source = f" * np.array({[class_weights.get(name, 1.0) for name in split.classes]!r})[y]"
    elif learner.is_balanced and len(split.classes) > 2:
        raise Refusal(
            f"scikit-learn cannot balance {len(split.classes)} classes by their row weights. Use custom class weights."
        )
    elif learner.is_balanced:
        factor_source = " * (weights.sum() / (2 * np.bincount(y, weights)))[y]"
    weights_source = "np.ones(len(X))" if row_weights is None else f"np.array({row_weights.tolist()!r})"
    return f"weights = {weights_source}\nsample_weight = weights{factor_source}"
