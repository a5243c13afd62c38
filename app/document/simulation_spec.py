"""The saved simulation settings of a document. The distribution, sample size and seed come from `GeneratorConfig`."""

from dataclasses import dataclass

from marginlab.core.model_selection.simulation import COLUMN_TITLES, TRIAL_COUNT_RANGE
from marginlab.core.parameters import ChoiceDomain

SIMULATION_PAGE_NAME = "simulation"
TRIALS_LAYER_NAME = "trials"
LEARNING_CURVE, VALIDATION_CURVE = "learning_curve", "validation_curve"
CHART_TITLES = {column: f"{title} histogram" for column, title in COLUMN_TITLES.items()} | {
    LEARNING_CURVE: "Learning curve",
    VALIDATION_CURVE: "Validation curve",
}


@dataclass(frozen=True)
class SimulationSpec:
    """The numbers of trials, and the chart that the Simulate page and a slide display."""

    trial_count: int = 1000  # For the table of means, the histograms and the placeholders.
    curve_trial_count: int = 100  # For each point of a curve.
    chart: str = "true_error"  # A key of `CHART_TITLES`.
    learner_index: int = 0  # The learner of a histogram: 0 is the current learner, and 1 to 3 are the pins.
    sample_sizes: tuple[int, ...] = ()  # The points of a learning curve. An empty tuple selects the defaults.
    parameter: str = ""  # The parameter that a validation curve varies.
    parameter_values: tuple[float, ...] = ()  # An empty tuple selects the defaults.

    def __post_init__(self) -> None:
        ChoiceDomain(CHART_TITLES).validate_value("The simulation's chart", self.chart)
        for trial_count in (self.trial_count, self.curve_trial_count):
            TRIAL_COUNT_RANGE.validate_value("The number of trials", trial_count)
