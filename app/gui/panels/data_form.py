"""The form of the Data tab, which selects the points, classes and features in use."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidgetItem, QWidget

from marginlab.app.document.document import Document
from marginlab.app.document.ground_truth import GROUND_TRUTH_LAYER_NAME
from marginlab.app.document.point_edits import regenerate_points
from marginlab.app.gui.panels.bindings import build_layer_rows
from marginlab.app.gui.panels.controls import SettingBinding
from marginlab.app.gui.panels.form import FormRows, SettingsForm
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import Checklist, create_action_button, create_hbox, create_label, wrap_in_frame
from marginlab.app.plotting.presentations import get_presentation
from marginlab.core.datasets.generators import GENERATOR_PARAMETERS, get_generator_parameter_names
from marginlab.core.formatting import format_count, format_feature_name, truncate_text
from marginlab.core.parameters import BooleanDomain, ChoiceDomain, NumericRange, ParameterSpec
from marginlab.core.validation import MAX_ABS_VALUE

_MAX_INLINE_FEATURES = 12


class DataForm(SettingsForm):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__(session)
        self._actions = actions
        self._review_button = create_action_button(actions["review"], actions["review"].text(), role="")
        self._review_button.setParent(self)  # Without a parent, it would be shown as a top-level window.
        actions["review"].enabledChanged.connect(self._review_button.setVisible)
        self._cached_rows: tuple[object, FormRows] = None, {}
        self._summary_label = create_label("", "muted", word_wrap=True)
        self._slider_feature_index = 0  # The feature with a slider if over `_MAX_INLINE_FEATURES` are hidden.

    def build_rows(self) -> FormRows:
        """Return the form rows, which are cached because building them is slow with thousands of features."""
        document = self.session.store.document
        data = document.data
        cache_key = (
            data.name,
            data.features,
            data.classes,
            data.generator_config,
            document.problem.selection,
            document.axes,
            document.projection,
            document.problem.task,
            self._slider_feature_index,
        )
        if cache_key != self._cached_rows[0]:
            self._cached_rows = cache_key, self._build_document_rows(document)
        return self._cached_rows[1]

    def _build_document_rows(self, document: Document) -> FormRows:
        data, rows = document.data, FormRows()
        rows["summary"] = lambda: self._summary_label
        rows["review"] = lambda: self._review_button
        if config := data.generator_config:
            names = [name for name in get_generator_parameter_names(config) if name != "trial" or config.trial]
            rows |= {("recipe", name): _create_generator_binding(name) for name in names}
            action_names = ("new sample", "simulate") if document.problem.task.has_classes else ("new sample",)
            rows["generator buttons", action_names] = partial(self._create_action_buttons, action_names)
            rows |= build_layer_rows(document, {GROUND_TRUTH_LAYER_NAME})
        if len(data.classes) > 2:
            rows["classes"] = "Classes"
            rows |= {("class", name): _create_class_binding(name) for name in data.classes}
        presentation = get_presentation(document)
        if positive_class_spec := presentation.build_positive_class_spec(document):
            row_key = "positive", positive_class_spec.label, data.classes, document.problem.selection.left_out
            rows[row_key] = _create_positive_class_binding(positive_class_spec)
        if len(data.features) > 1:
            rows |= build_projection_rows(document)
            rows |= {
                ("axis", title, data.features): _create_axis_binding(document, axis_index, title)
                for axis_index, title in presentation.get_axis_titles(document).items()
            }
            rows["features"] = "Training features"
            if len(data.features) <= _MAX_INLINE_FEATURES:
                rows |= {
                    ("feature", index, name): _create_feature_binding(index, name)
                    for index, name in enumerate(data.features)
                }
            else:
                rows["feature list", data.features] = lambda: _FeatureList(self.session)
        return rows | self._build_slice_rows(document) if document.projection == "slice" else rows

    def _create_action_buttons(self, action_names: tuple[str, ...]) -> QWidget:
        actions = [self._actions[name] for name in action_names]
        return wrap_in_frame(create_hbox(*(create_action_button(action, action.text(), role="") for action in actions)))

    def sync_with_session(self) -> None:
        super().sync_with_session()
        data, split = self.session.store.document.data, self.session.store.document.problem.split
        row_counts = {
            "to test on": len(split.test_rows),
            "to predict": len(split.query_rows),
            "dropped for missing values": data.dropped_rows,
        }
        count_texts = [f"{count:,} {description}" for description, count in row_counts.items() if count]
        self._summary_label.setText(
            ", ".join([f"{format_count(len(split.train_rows), 'point')} to train on", *count_texts]) + "."
        )
        self._review_button.setVisible(self._review_button.isEnabled())

    def _build_slice_rows(self, document: Document) -> FormRows:
        feature_names, axes = document.data.features, document.axes
        hidden_features = [feature for feature in document.problem.selection.features if feature not in axes]
        rows: FormRows = {"slice": "Values of the hidden features"} if hidden_features else {}
        if len(hidden_features) > _MAX_INLINE_FEATURES:
            domain = ChoiceDomain(
                {feature: truncate_text(format_feature_name(feature_names[feature])) for feature in hidden_features}
            )
            self._slider_feature_index = (
                self._slider_feature_index if self._slider_feature_index in hidden_features else hidden_features[0]
            )
            spec = ParameterSpec("Feature", domain, "", is_dropdown=True)
            rows["sliced", feature_names, tuple(hidden_features)] = SettingBinding(
                spec, lambda session: self._slider_feature_index, self._select_slider_feature
            )
            hidden_features = [self._slider_feature_index]
        return rows | {
            ("slice", feature, document.data.name, feature_names[feature]): _create_slice_binding(document, feature)
            for feature in hidden_features
        }

    def _select_slider_feature(self, document: Document, feature_index: int) -> Document:
        self._slider_feature_index = feature_index
        self.sync_with_session()
        return document


def build_projection_rows(document: Document) -> FormRows:
    """Return the projection dropdown's row, or no rows if at most two features are in use."""
    if len(document.problem.selection.features) <= 2:
        return {}
    help_text = "How more than two features are drawn. Points can be added and dragged only on the slice."
    titles = dict(get_presentation(document).projection_titles)

    def get_projection(session: Session) -> str:
        projection = session.store.document.view.projection
        return projection if projection in titles else "best"

    spec = ParameterSpec("Plane", ChoiceDomain(titles), help_text, is_dropdown=True)
    return {("projection", *titles): SettingBinding(spec, get_projection, Document.with_projection)}


def _create_generator_binding(parameter_name: str) -> SettingBinding:
    def set_value(document: Document, value: float) -> Document:
        assert document.data.generator_config
        return regenerate_points(document, replace(document.data.generator_config, **{parameter_name: value}))  # type: ignore[arg-type]

    return SettingBinding(
        GENERATOR_PARAMETERS[parameter_name],
        lambda session: getattr(session.store.document.data.generator_config, parameter_name, None),
        set_value,
    )


def _create_class_binding(class_name: str) -> SettingBinding:
    return SettingBinding(
        ParameterSpec(truncate_text(class_name, 24), BooleanDomain(), ""),
        lambda session: class_name not in session.store.document.problem.selection.left_out,
        lambda document, _: document.with_selection(left_out=document.problem.selection.left_out ^ {class_name}),
    )


def _create_positive_class_binding(spec: ParameterSpec) -> SettingBinding:
    return SettingBinding(
        spec,
        lambda session: session.store.document.problem.selection.positive,
        lambda document, name: document.with_selection(positive=name),
    )


def _create_axis_binding(document: Document, axis_index: int, title: str) -> SettingBinding:
    domain = ChoiceDomain(
        {
            feature_index: truncate_text(format_feature_name(name))
            for feature_index, name in enumerate(document.data.features)
        }
    )
    return SettingBinding(
        ParameterSpec(title, domain, "", is_dropdown=True),
        lambda session: (*session.store.document.axes, None)[axis_index],
        lambda document, feature_index: document.with_axis(axis_index, feature_index),
    )


def _create_feature_toggle(feature_index: int) -> Callable[[Document], Document]:
    return lambda document: document.with_selection(
        features=tuple(sorted({*document.problem.selection.features} ^ {feature_index}))
    )


def _create_feature_binding(feature_index: int, name: str) -> SettingBinding:
    return SettingBinding(
        ParameterSpec(truncate_text(format_feature_name(name), 24), BooleanDomain(), ""),
        lambda session: feature_index in session.store.document.problem.selection.features,
        lambda document, _: _create_feature_toggle(feature_index)(document),
    )


def _create_slice_binding(document: Document, feature_index: int) -> SettingBinding:
    feature_values = document.data.X[:, feature_index]
    slider_range = (
        NumericRange(float(feature_values.min()), float(feature_values.max()))
        if len(feature_values)
        else NumericRange(-3, 3)
    )
    return SettingBinding(
        ParameterSpec(
            truncate_text(format_feature_name(document.data.features[feature_index]), 16),
            NumericRange(-MAX_ABS_VALUE, MAX_ABS_VALUE),
            "",
            slider_range,
        ),
        lambda session: float(session.store.document.slice_point[feature_index]),
        lambda document, value: document.with_view(
            slice_at=tuple(sorted((dict(document.view.slice_at) | {feature_index: value}).items()))
        ),
    )


class _FeatureList(Checklist):
    """A scrollable checklist that replaces the checkboxes if there are more than `_MAX_INLINE_FEATURES` features."""

    def __init__(self, session: Session) -> None:
        titles = [truncate_text(format_feature_name(name), 22) for name in session.store.document.data.features]
        super().__init__("Training features", dict(enumerate(titles)))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._session = session
        self._displayed_features: tuple[int, ...] = ()
        self.setFixedHeight(190)
        self._sync_checked_features()
        session.store.state_changed.connect(self._sync_checked_features)
        self.itemChanged.connect(self._toggle_feature)

    def _toggle_feature(self, item: QListWidgetItem) -> None:
        self._displayed_features = ()
        self._session.store.edit_document("Change features", _create_feature_toggle(self.row(item)))

    def _sync_checked_features(self) -> None:
        if self._displayed_features != (features := self._session.store.document.problem.selection.features):
            self._displayed_features = features
            self.set_checked_values(set(features))
