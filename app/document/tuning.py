"""Selection of the base learner of a grid search, shared by the Tune tab and the `tune` command."""

from collections.abc import Collection, Mapping
from typing import Any

from marginlab.app.document.document import Document, ProblemSpec
from marginlab.core.learners import Learner


def get_search_learner(
    problem: ProblemSpec, typed_names: Collection[str], suggested_names: Collection[str] = ()
) -> Learner:
    """Return the learner that supplies the parameters that a grid does not vary.

    `typed_names` are the grid parameters with user-specified values, and `suggested_names` are those with values
    suggested for `problem.learner`. User-specified γ values disable automatic standardization, as --gamma does.
    Suggested γ values assume the current standardization, so it is kept. An automatic γ is estimated per fold.
    """
    if "gamma" in typed_names:
        return problem.requested_learner
    return problem.learner if "gamma" in suggested_names else problem.unresolved_learner


def apply_tuned_params(document: Document, search_learner: Learner, params: Mapping[str, Any]) -> Document:
    """Return `document` with its learner set to `search_learner` with the grid cell's `params` applied."""
    auto_params = tuple((name, value) for name, value in document.problem.auto_params if name not in params)
    return document.with_problem(learner=search_learner.with_settings(**params), auto_params=auto_params)
