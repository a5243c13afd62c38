"""The registry of plot layers. A listed layer is available in the GUI, the CLI, slides and saved files."""

from collections.abc import Collection

from marginlab.app.document.document import Document
from marginlab.app.plotting.layers import novelty, regression
from marginlab.app.plotting.layers.base import Layer
from marginlab.app.plotting.layers.contributions import ALPHA_LAYER, INFLUENCE_LAYER, SLACK_LAYER, TEXTBOOK_FORM_LAYER
from marginlab.app.plotting.layers.decision import (
    BOUNDARY_LAYER,
    LEGEND_LAYER,
    MARGINS_LAYER,
    MISCLASSIFIED_LAYER,
    PREDICTED_CLASS_LAYER,
    PREVIOUS_BOUNDARY_LAYER,
    REGIONS_LAYER,
    SUPPORT_VECTORS_LAYER,
    TEST_POINTS_LAYER,
)
from marginlab.app.plotting.layers.equations import EQUATIONS_LAYER
from marginlab.app.plotting.layers.graph_paper import GRAPH_PAPER_LAYER
from marginlab.app.plotting.layers.ground_truth import GROUND_TRUTH_LAYER
from marginlab.app.plotting.layers.hulls import HULLS_LAYER
from marginlab.app.plotting.layers.optimum import OPTIMUM_LAYER
from marginlab.app.plotting.layers.probability import PROBABILITY_LAYER
from marginlab.app.plotting.layers.refits import RESAMPLES_LAYER, SHUFFLED_ORDERS_LAYER
from marginlab.app.plotting.layers.trials import TRIALS_LAYER
from marginlab.app.plotting.layers.weights import WEIGHT_UPDATE_LAYER, WEIGHT_VECTOR_LAYER
from marginlab.core.tasks import CLASSIFICATION, NOVELTY_DETECTION, REGRESSION, Task

# In painting order.
LAYERS: dict[str, Layer] = {
    layer.name: layer
    for layer in (
        *(
            REGIONS_LAYER,
            PROBABILITY_LAYER,
            GRAPH_PAPER_LAYER,
            TRIALS_LAYER,
            GROUND_TRUTH_LAYER,
            HULLS_LAYER,
            MARGINS_LAYER,
            SLACK_LAYER,
            OPTIMUM_LAYER,
            BOUNDARY_LAYER,
            PREVIOUS_BOUNDARY_LAYER,
            RESAMPLES_LAYER,
            SHUFFLED_ORDERS_LAYER,
            EQUATIONS_LAYER,
        ),
        *(
            SUPPORT_VECTORS_LAYER,
            ALPHA_LAYER,
            WEIGHT_VECTOR_LAYER,
            WEIGHT_UPDATE_LAYER,
            MISCLASSIFIED_LAYER,
            PREDICTED_CLASS_LAYER,
            TEST_POINTS_LAYER,
            INFLUENCE_LAYER,
            TEXTBOOK_FORM_LAYER,
            LEGEND_LAYER,
        ),
    )
}
# A layer of another task has the name of its counterpart in `LAYERS`, so one set of enabled names serves every task.
_LAYERS_BY_TASK: dict[Task, Collection[Layer]] = {
    CLASSIFICATION: LAYERS.values(),
    NOVELTY_DETECTION: (
        novelty.INLIER_REGION_LAYER,
        GRAPH_PAPER_LAYER,
        novelty.REGION_BOUNDARY_LAYER,
        PREVIOUS_BOUNDARY_LAYER,
        novelty.SINGLE_FUNCTION_RESAMPLES_LAYER,
        novelty.REGION_SUPPORT_LAYER,
        novelty.OUTLIERS_LAYER,
        TEST_POINTS_LAYER,
        novelty.DUAL_INFLUENCE_LAYER,
        novelty.PROBLEM_STATEMENT_LAYER,
        LEGEND_LAYER,
    ),
    REGRESSION: (
        GRAPH_PAPER_LAYER,
        regression.TUBE_LAYER,
        regression.SLACK_SEGMENTS_LAYER,
        regression.SLACK_LABELS_LAYER,
        regression.FUNCTION_LAYER,
        regression.PREVIOUS_FUNCTION_LAYER,
        novelty.SINGLE_FUNCTION_RESAMPLES_LAYER,
        regression.TUBE_SUPPORT_LAYER,
        TEST_POINTS_LAYER,
        novelty.DUAL_INFLUENCE_LAYER,
        novelty.PROBLEM_STATEMENT_LAYER,
        LEGEND_LAYER,
    ),
}


def get_available_layers(document: Document) -> dict[str, Layer]:
    return {layer.name: layer for layer in _LAYERS_BY_TASK[document.problem.task] if layer.is_applicable(document)}


def get_enabled_layers(document: Document) -> list[Layer]:
    task_layers = _LAYERS_BY_TASK[document.problem.task]
    return [layer for layer in task_layers if layer.name in document.view.layers and layer.is_applicable(document)]


def get_slow_layer_names(document: Document) -> set[str]:
    """Return the names of the enabled layers of `document` that require an analysis, such as additional fits."""
    return {layer.name for layer in get_enabled_layers(document) if layer.get_analyses(document)}
