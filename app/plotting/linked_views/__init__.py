"""The registry of linked views, which show another representation of the fit next to the main plot.

A listed view is available in the GUI and the CLI.
"""

from collections.abc import Collection

from marginlab.app.document.document import Document
from marginlab.app.plotting.linked_views.base import LinkedView
from marginlab.app.plotting.linked_views.features import FeatureSpaceView
from marginlab.app.plotting.linked_views.gram_matrix import GramMatrixView, UnlabeledGramMatrixView
from marginlab.app.plotting.linked_views.loss import LossView
from marginlab.app.plotting.linked_views.residual_loss import ResidualLossView
from marginlab.app.plotting.linked_views.weight_space import WeightSpaceView
from marginlab.core.tasks import CLASSIFICATION, NOVELTY_DETECTION, REGRESSION, Task

LINKED_VIEWS: dict[str, type[LinkedView]] = {
    view.name: view for view in (LossView, WeightSpaceView, GramMatrixView, FeatureSpaceView)
}
_LINKED_VIEWS_BY_TASK: dict[Task, Collection[type[LinkedView]]] = {
    CLASSIFICATION: LINKED_VIEWS.values(),
    NOVELTY_DETECTION: (UnlabeledGramMatrixView,),
    REGRESSION: (ResidualLossView, UnlabeledGramMatrixView),
}


def get_available_linked_views(document: Document) -> dict[str, type[LinkedView]]:
    learner = document.problem.learner
    return {view.name: view for view in _LINKED_VIEWS_BY_TASK[learner.task] if view.is_applicable(learner)}


def get_enabled_linked_view(document: Document) -> type[LinkedView] | None:
    return get_available_linked_views(document).get(document.view.beside) if document.view.beside else None


def is_feature_space_shown(document: Document) -> bool:
    """Return whether the second view is the feature space, which can be animated from x to φ(x)."""
    return get_enabled_linked_view(document) is FeatureSpaceView
