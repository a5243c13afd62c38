"""The part of a scikit-learn script that computes class probabilities and the log loss."""

from marginlab.app.document.fitting import FitResult
from marginlab.app.document.probabilities import calibrate_fit
from marginlab.core.errors import Refusal
from marginlab.core.learners.probabilities.platt import assign_calibration_folds
from marginlab.core.progress import Monitor

_LOG_ODDS_SOURCE = """from scipy.special import expit


def predict_proba(X):
    return expit(np.outer(model.decision_function(X), [-1, 1]))
"""
_PLATT_TEMPLATE = """from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import PredefinedSplit

folds = PredefinedSplit({folds})
predict_proba = CalibratedClassifierCV(estimator, method="sigmoid", cv=folds, ensemble=False).fit(X, y).predict_proba"""
_REPORT_SOURCE = """from sklearn.metrics import log_loss

print("training log loss:", log_loss(y, predict_proba(X)))"""


def generate_probability_source(fit: FitResult, monitor: Monitor) -> str:
    """Return source that defines `predict_proba` for `fit` and prints the log loss, or a comment if unsupported."""
    model, learner = fit.require_model().as_binary, fit.learner
    if model and learner.has_log_odds:
        return f"{_LOG_ODDS_SOURCE}\n\n{_REPORT_SOURCE}"
    # With a slack budget each fold has a different cost, but the script contains only the cost of the full fit.
    if not (model and learner.has_margins) or getattr(learner, "budget", None) is not None:
        return (
            "# Probabilities are omitted: they need two classes, and either log odds or an SVM without a slack budget."
        )
    if getattr(learner, "nu", None) is not None or not model.problem.weights.is_uniform:
        return "# Probabilities are omitted: the script calibrates only an unweighted SVM with a fixed cost."
    if isinstance(fit.with_analysis(calibrate_fit, monitor).get_analysis_result(calibrate_fit), Refusal):
        return "# Probabilities are omitted: Platt scaling cannot cross-validate this fit."
    folds = assign_calibration_folds(model.problem.y, fit.split.find_training_grouping().indices)
    return f"{_PLATT_TEMPLATE.format(folds=folds.tolist())}\n\n{_REPORT_SOURCE}"
