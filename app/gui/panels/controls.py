"""Input widgets for declared parameters, and their bindings to the document."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QStyle, QWidget

from marginlab.app.document.document import Document
from marginlab.app.document.learner_settings import get_effective_value, get_slider_range
from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    Dropdown,
    OptionSelector,
    create_hbox,
    create_label,
    create_vbox,
    escape_mnemonics,
    return_focus_to_plot,
    set_properties,
)
from marginlab.core import Refusal
from marginlab.core.formatting import format_compact_number, format_number
from marginlab.core.learners.regularization import format_regularization
from marginlab.core.parameters import ChoiceDomain, NumberListDomain, NumericRange, ParameterSpec, TextDomain

_SLIDER_STEP_COUNT = 280
_MAX_SEGMENT_CHARACTERS = 24
_MAX_FULL_SIZE_CHARACTERS = 29
_MAX_INLINE_CHARACTERS = 22  # Of a label and its longest option.


class JumpSlider(QSlider):
    """A slider whose handle jumps to the clicked position."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        return_focus_to_plot(self)
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        handle_width = self.minimumHeight() or 16
        position = QStyle.sliderValueFromPosition(
            self.minimum(), self.maximum(), round(event.position().x()) - handle_width // 2, self.width() - handle_width
        )
        if self.isSliderDown():
            self.setSliderPosition(position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberEdit(QLineEdit):
    """A line edit that displays a model value, and preserves the cursor and selection while it has the focus."""

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight)
        self._model_text = ""

    def sync_text(self, text: str) -> None:
        self._model_text = text
        if self.isModified() or text == self.text():
            return
        if not self.hasFocus():
            self.setText(text)
        elif self.selectedText() == self.text():  # Preserve the select-all state that tabbing in sets.
            self.setText(text)
            self.selectAll()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.sync_text(self._model_text)


class NumberControl(QWidget):
    """A slider with a line edit that accepts any value in the parameter's domain."""

    value_selected = Signal(object)  # Emitted by the slider.
    value_typed = Signal(object)  # Emitted by the line edit.

    def __init__(self, spec: ParameterSpec, session: Session, scale: float = 1.0, is_compact: bool = False) -> None:
        super().__init__()
        assert isinstance(spec.domain, NumericRange)
        self._spec, self._session, self._value = spec, session, 0.0
        self._undo_group = contextlib.ExitStack()
        self.line_edit = set_properties(NumberEdit(), accessibleName=spec.label)
        self.line_edit.setFixedWidth(round(74 * scale))
        self.slider = JumpSlider(spec.label)
        self.note_label = create_label("", "muted")
        layout = create_vbox(
            create_hbox(create_label(spec.label), None, self.note_label, self.line_edit),
            self.slider,
            spacing=0 if is_compact else round(2 * scale),
        )
        if spec.slider_labels and not is_compact:
            layout.addLayout(
                create_hbox(
                    create_label(spec.slider_labels[0], "muted"),
                    None,
                    create_label(spec.slider_labels[1], "muted"),
                )
            )
        self.setLayout(layout)
        self.set_range(spec.slider_range or spec.domain)

        self.slider.sliderPressed.connect(
            lambda: self._undo_group.enter_context(session.store.group_undo_steps(f"Change {spec.short_label}"))
        )
        self.slider.sliderReleased.connect(self._undo_group.close)
        self.slider.actionTriggered.connect(self._emit_slider_value)
        self.line_edit.editingFinished.connect(self._commit_text)
        self.line_edit.returnPressed.connect(lambda: self.window().setFocus())

    def set_range(self, value_range: NumericRange) -> None:
        self._range = value_range
        self.slider.setMaximum(
            round(value_range.high - value_range.low)
            if value_range.is_integer and not value_range.is_log
            else _SLIDER_STEP_COUNT
        )
        self.slider.setSingleStep(1 if value_range.is_integer and not value_range.is_log else 4)

    def set_value(self, value: float | None) -> None:
        self.line_edit.sync_text(
            "" if value is None else f"{value}" if self._range.is_integer else format_compact_number(value)
        )
        if value is not None:
            self._value = value
            if not self.slider.isSliderDown():
                self.slider.setValue(round(self._range.to_fraction(value) * self.slider.maximum()))

    def hideEvent(self, event: object) -> None:
        self.slider.setSliderDown(False)

    def _emit_slider_value(self) -> None:
        value = self._range.interpolate_value(self.slider.sliderPosition() / self.slider.maximum())
        position_delta = self.slider.sliderPosition() - self.slider.value()
        if value == self._value and self._range.is_integer and position_delta and not self.slider.isSliderDown():
            value = min(max(value + (1 if position_delta > 0 else -1), round(self._range.low)), round(self._range.high))
        self.line_edit.setModified(False)
        self.value_selected.emit(value)

    def _commit_text(self) -> None:
        if not self.line_edit.isModified():
            return
        self.line_edit.setModified(False)
        try:
            self.value_typed.emit(self._spec.parse_text(self.line_edit.text()))
        except Refusal as error:
            self._session.store.notice_posted.emit(str(error))
        self.set_value(self._value)


class NumberListControl(QWidget):
    """A line edit for a list of numbers."""

    value_selected = Signal(object)

    def __init__(self, spec: ParameterSpec, session: Session) -> None:
        super().__init__()
        self._spec, self._session = spec, session
        self.line_edit = set_properties(
            NumberEdit(), accessibleName=spec.label, placeholderText="all 0", maximumWidth=104
        )
        self.setLayout(create_hbox(create_label(spec.label), None, self.line_edit))
        self.line_edit.editingFinished.connect(self._commit_text)
        self.line_edit.returnPressed.connect(lambda: self.window().setFocus())

    def set_value(self, values: tuple[float, ...] | None) -> None:
        self.line_edit.sync_text(", ".join(format_number(value, 15) for value in values or ()))

    def _commit_text(self) -> None:
        if self.line_edit.isModified():
            try:
                values = self._spec.parse_text(self.line_edit.text())
            except Refusal as error:
                self._session.store.notice_posted.emit(str(error))
                return
            self.line_edit.setModified(False)
            self.value_selected.emit(values)


class TextControl(QWidget):
    """A line edit for a formula. Invalid text stays editable above its error message, and is not applied."""

    value_selected = Signal(object)

    def __init__(self, spec: ParameterSpec) -> None:
        super().__init__()
        assert isinstance(spec.domain, TextDomain)
        self._spec, self._value = spec, ""
        self.line_edit = set_properties(QLineEdit(), accessibleName=spec.label, placeholderText=spec.domain.placeholder)
        self.error_label = set_properties(create_label("", "muted"), wordWrap=True, visible=False)
        self.error_label.setTextFormat(Qt.TextFormat.PlainText)
        self.setLayout(create_vbox(create_label(spec.label), self.line_edit, self.error_label, spacing=3))
        self.line_edit.editingFinished.connect(self._commit_text)

    def set_value(self, text: str | None) -> None:
        if (text or "") != self._value:
            self._value = text or ""
            self._revert_text()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._revert_text()
        else:
            super().keyPressEvent(event)

    def _revert_text(self) -> None:
        self.line_edit.setText(self._value)
        self.line_edit.setCursorPosition(0)
        self.error_label.hide()

    def _commit_text(self) -> None:
        if not self.line_edit.isModified():
            return
        try:
            text = self._spec.parse_text(self.line_edit.text())
        except Refusal as error:
            self.error_label.setText(f"Not applied. {error}")
            self.error_label.show()
            return
        self._revert_text()
        self.value_selected.emit(text)
        if self.line_edit.hasFocus():
            self.window().setFocus()


class ChoiceControl(QWidget):
    """A selector below its label or, if `is_compact` and the options are short, a dropdown beside its label."""

    def __init__(self, spec: ParameterSpec, is_compact: bool = False) -> None:
        super().__init__()
        assert isinstance(spec.domain, ChoiceDomain)
        labels = spec.domain.labels
        max_option_length = max(map(len, labels.values()), default=0)
        is_inline = is_compact and len(spec.label) + max_option_length <= _MAX_INLINE_CHARACTERS
        has_short_options = len(labels) <= 3 and sum(map(len, labels.values())) <= _MAX_SEGMENT_CHARACTERS
        is_segmented = has_short_options and not (spec.is_dropdown or is_inline)
        self.selector = OptionSelector(labels, spec.label) if is_segmented else Dropdown(spec.label, labels)
        if max_option_length > _MAX_FULL_SIZE_CHARACTERS and spec.is_dropdown:
            self.selector.setObjectName("long")
        self.value_selected, self.set_value = self.selector.value_selected, self.selector.set_value
        if is_inline:
            layout = create_hbox(create_label(spec.label), self.selector)
            layout.setStretchFactor(self.selector, 1)
            self.setLayout(layout)
        else:
            self.setLayout(create_vbox(create_label(spec.label, "heading"), self.selector, spacing=4))


class SwitchControl(QCheckBox):
    def __init__(self, spec: ParameterSpec) -> None:
        super().__init__(escape_mnemonics(spec.label))
        self.setAccessibleName(spec.label)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.value_selected, self.set_value = self.clicked[bool], self.setChecked  # type: ignore[index]


@dataclass(frozen=True)
class SettingBinding:
    """A parameter spec with its getter and setter. `range_getter` supplies a slider range that depends on the fit."""

    setting: ParameterSpec
    getter: Callable[[Session], Any]
    setter: Callable[[Document, Any], Document]
    range_getter: Callable[[Session], NumericRange | None] = lambda session: None
    has_slider: bool = True  # If False, a numeric parameter has a line edit but no slider.
    typed_setter: Callable[[Document, Any], Document] | None = None  # Overrides `setter` for typed numbers.
    note_getter: Callable[[Session], str] | None = None  # Supplies the text beside a number's line edit.
    is_compact: bool = False  # If True, the control omits its slider captions and minimizes its height.


class BoundControl:
    def __init__(self, binding: SettingBinding, session: Session, scale: float = 1.0) -> None:
        self._binding, self._session, spec = binding, session, binding.setting
        self.widget: Any
        match spec.domain:
            case NumericRange():
                self.widget = NumberControl(spec, session, scale, binding.is_compact)
                self.widget.slider.setVisible(binding.has_slider)
                self.widget.value_typed.connect(partial(self._apply_value, binding.typed_setter or binding.setter))
            case ChoiceDomain():
                self.widget = ChoiceControl(spec, binding.is_compact)
            case NumberListDomain():
                self.widget = NumberListControl(spec, session)
            case TextDomain():
                self.widget = TextControl(spec)
            case _:
                self.widget = SwitchControl(spec)
        self.widget.setToolTip(spec.help)
        self.widget.value_selected.connect(partial(self._apply_value, binding.setter))
        self.sync_value()

    def sync_value(self) -> None:
        if value_range := self._binding.range_getter(self._session):
            self.widget.set_range(value_range)
        self.widget.set_value(self._binding.getter(self._session))
        if self._binding.note_getter:
            self.widget.note_label.setText(self._binding.note_getter(self._session))

    def _apply_value(self, setter: Callable[[Document, Any], Document], value: Any) -> None:
        self._session.store.edit_document(
            f"Change {self._binding.setting.short_label}", lambda document: setter(document, value)
        )
        self.sync_value()


def create_learner_binding(name: str, spec: ParameterSpec) -> SettingBinding:
    def get_value(session: Session) -> Any:
        view_model, learner = session.scheduler.view_model, session.store.document.problem.learner
        # During a slow fit, the previous learner's sweep is still displayed.
        if view_model.sweep_fit and view_model.fit.learner == learner:
            learner = view_model.sweep_fit.learner
        return (
            get_effective_value(learner, name, view_model.final_fit.model)
            if name in learner.get_active_parameters()
            else None
        )

    def get_current_range(session: Session) -> NumericRange | None:
        return get_slider_range(name, session.scheduler.view_model.final_fit.model)

    def set_value(document: Document, value: Any) -> Document:
        return document.with_params(**{name: value})

    def get_regularization_note(session: Session) -> str:
        model = session.scheduler.view_model.final_fit.model
        return format_regularization(get_value(session), model) if model else ""

    return SettingBinding(
        spec,
        get_value,
        set_value,
        get_current_range,
        typed_setter=_set_typed_gamma if name == "gamma" else None,
        note_getter=get_regularization_note if name == "cost" else None,
    )


def _set_typed_gamma(document: Document, gamma: float) -> Document:
    """Return `document` with `gamma` set. As with --gamma, standardization remains enabled only if it is explicit."""
    return document.with_params(gamma=gamma, standardize=document.problem.requested_learner.standardize)
