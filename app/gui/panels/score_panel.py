"""The Score tab, which displays the accuracy, the confusion matrix, the ROC curve and the calibration."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QPushButton

from marginlab.app.document.document import Document
from marginlab.app.document.evaluation import compute_baseline_error, get_cached_metrics, get_held_out_name
from marginlab.app.document.learner_settings import format_learner_label
from marginlab.app.document.probabilities import PROBABILITY_LAYER_NAME
from marginlab.app.document.view_state import THRESHOLD_RANGE
from marginlab.app.document.weights import describe_weighting
from marginlab.app.gui.canvas.toolbox import Toolbox
from marginlab.app.gui.panels.bindings import build_layer_rows, create_view_binding
from marginlab.app.gui.panels.charts import ChartStack
from marginlab.app.gui.panels.controls import SettingBinding
from marginlab.app.gui.panels.explanation_panel import CardListWidget
from marginlab.app.gui.panels.form import FormRows, SettingsForm
from marginlab.app.gui.session.window_session import apply_view_threshold, set_threshold
from marginlab.app.gui.widgets import create_button, create_label, set_properties
from marginlab.app.plotting.reports.score_charts import build_precision_card, build_score_charts
from marginlab.core.arrays import IntArray
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import Stat, format_rate, join_sentences, truncate_text
from marginlab.core.model_selection.validation_set import SELECTION_BIAS_NOTE, VALIDATION_SET
from marginlab.core.parameters import SEED_RANGE, ChoiceDomain, NumericRange, ParameterSpec

_TEST_FRACTION_SPEC = ParameterSpec(
    "Test fraction",
    NumericRange(0, 0.9),
    "The fraction of each class that is held out as the test set.",
    NumericRange(0, 0.5),
)
_TEST_COUNT_SPEC = ParameterSpec(
    "Test rows",
    NumericRange(0, 10**9, is_integer=True),
    "The number of rows to hold out, stratified by class. Groups are never split.",
)
_SPLIT_SEED_SPEC = ParameterSpec("Seed of the split", SEED_RANGE, "The same seed holds out the same rows.")
_THRESHOLD_SPEC = ParameterSpec(
    "Threshold on f", THRESHOLD_RANGE, "The +1 class is predicted above it. You can also drag the dot on the ROC curve."
)


class ScorePanel(SettingsForm):
    def __init__(self, toolbox: Toolbox) -> None:
        super().__init__(toolbox.session)
        self.summary_cards, self.per_class_cards, self.chart_stack = CardListWidget(), CardListWidget(), ChartStack()
        self.chart_stack.target_clicked.connect(self._select_rows)
        self.chart_stack.handle_dragged.connect(partial(set_threshold, self.session))
        self.split_note = create_label(word_wrap=True)
        self._test_points_checkbox = set_properties(QCheckBox("Add test points"), accessibleName="Add test points")
        self._test_points_checkbox.clicked[bool].connect(toolbox.set_adding_test_points)  # type: ignore[index]
        toolbox.changed.connect(lambda: self._test_points_checkbox.setChecked(toolbox.is_adding_test_points))

    def build_rows(self) -> FormRows:
        document = self.session.store.document
        selection = document.problem.selection
        rows: FormRows = {
            "cards": lambda: self.summary_cards,
            "share": _create_selection_binding(_TEST_FRACTION_SPEC, "test_share", _compute_test_fraction),
            "count": _create_selection_binding(_TEST_COUNT_SPEC, "test_count", lambda split: split.held_out_count),
        }
        if selection.test_share or selection.test_count:
            rows["seed"] = _create_selection_binding(
                _SPLIT_SEED_SPEC, "test_seed", lambda split: split.selection.test_seed
            )
        rows["split note"] = lambda: self.split_note
        rows |= {
            "by hand": lambda: self._test_points_checkbox,
            "by class": lambda: self.per_class_cards,
            "charts": lambda: self.chart_stack,
        }
        if not document.problem.task.has_classes:
            return rows
        if len(document.problem.split.classes) == 2:
            rows["threshold"] = SettingBinding(
                _THRESHOLD_SPEC,
                lambda session: session.store.document.view.threshold,
                partial(apply_view_threshold, self.session),
                has_slider=False,
            )
        if not document.problem.learner.has_log_odds:
            rows |= build_layer_rows(document, {PROBABILITY_LAYER_NAME})
        if len(classes := tuple(document.problem.split.classes)) > 2:
            domain = ChoiceDomain(
                {
                    None if name == classes[-1] else name: f"{truncate_text(name, 18)} against the rest"
                    for name in classes
                }
            )
            rows["roc", classes] = create_view_binding(
                ParameterSpec("ROC curve for", domain, "", is_dropdown=True), "roc_class"
            )
            rows["fit against the rest"] = self._create_regrouping_button
        return rows

    def _create_regrouping_button(self) -> QPushButton:
        button = create_button("Set a threshold for this class", self._fit_roc_class_against_rest)
        button.setToolTip("A threshold needs one decision function. Refits this class against all the others.")
        return button

    def _fit_roc_class_against_rest(self) -> None:
        document = self.session.store.document
        classes = document.problem.split.class_names
        positive_class = document.view.roc_class if document.view.roc_class in classes else classes[-1]
        self.session.store.edit_document("Grouping", lambda document: document.with_selection(positive=positive_class))

    def sync_with_session(self) -> None:
        super().sync_with_session()
        document = self.session.store.document
        held_out_name = get_held_out_name(document)
        bias_note = SELECTION_BIAS_NOTE if held_out_name == VALIDATION_SET else ""
        self.split_note.setText(
            join_sentences(
                document.problem.split.describe_split(),
                bias_note,
                describe_weighting(document.problem.split, document.problem.learner),
            )
        )
        self.split_note.setVisible(bool(self.split_note.text()))
        view_model = self.session.scheduler.view_model
        training_metrics, test_metrics = view_model.metrics
        summary = view_model.score_summary
        stats = list(summary.stats)
        stats += [
            Stat(format_rate(metrics.accuracy), label)
            for label, metrics in (("training accuracy", training_metrics), (f"on {held_out_name}", test_metrics))
            if metrics
        ]
        metrics, subset_name, split = (
            test_metrics or training_metrics,
            held_out_name if test_metrics else "training",
            view_model.fit.split,
        )
        if metrics:
            baseline_error = compute_baseline_error(split, metrics.rows, view_model.fit.learner.task)
            stats.append(Stat(format_rate(1 - baseline_error), "baseline"))
        if metrics and metrics.probabilities is not None:
            stats.append(Stat(f"{metrics.log_loss:.3f}", f"{subset_name} log loss"))
        self.summary_cards.show_cards(stats)
        self.per_class_cards.show_cards((), [build_precision_card(metrics, subset_name)] if metrics else summary.cards)
        pin_metrics = [
            (pin.name, get_cached_metrics(fit).displayed_metrics)
            for pin, fit in zip(view_model.document.problem.pins, view_model.pinned_fits, strict=False)
        ]
        roc_class, learner_label = (
            view_model.document.view.roc_class,
            format_learner_label(view_model.final_fit.learner),
        )
        self.chart_stack.show_charts(
            build_score_charts(metrics, subset_name, roc_class, learner_label, pin_metrics)
            if metrics
            else summary.charts
        )

    def _select_rows(self, rows: IntArray) -> None:
        if self.session.scheduler.view_model.document.data is self.session.store.document.data:
            self.session.store.select_rows(rows)


def _compute_test_fraction(split: DataSplit) -> float:
    return split.selection.test_share or split.held_out_count / max(len(split.train_rows) + split.held_out_count, 1)


def _create_selection_binding(
    spec: ParameterSpec, field_name: str, getter: Callable[[DataSplit], float]
) -> SettingBinding:
    def set_value(document: Document, value: float) -> Document:
        return document.with_selection(**{field_name: value}).with_layer("test", True)

    return SettingBinding(
        spec,
        lambda session: getter(session.store.document.problem.split),
        set_value,
        has_slider=bool(spec.slider_range),
    )
