"""The editor of user-defined equations: a row for each equation, and an empty row for a new one."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import create_button, create_hbox, create_label, create_vbox, set_properties
from marginlab.app.plotting.user_curves import build_user_curves
from marginlab.core import Refusal
from marginlab.core.expressions import Equation

_EQUATION_TOOLTIP = (
    "A line or a curve in x1 and x2, such as (1 + x1)^2 + (2 - x2)^2 = 4. The side where it is > 0 is shaded."
)


class _EquationRow(QWidget):
    """The line edit for one equation. Invalid text is shown with an error message until it is corrected or reverted."""

    equation_entered = Signal(object)  # Emitted with an Equation, or with None to remove it.
    edit_canceled = Signal()

    def __init__(self, accessible_name: str, number_text: str) -> None:
        super().__init__()
        self.line_edit = set_properties(QLineEdit(), accessibleName=accessible_name, toolTip=_EQUATION_TOOLTIP)
        self.message_label = create_label("", "fault", word_wrap=True)
        self.remove_button = create_button("", self._request_removal, "cross", "x", f"Remove {accessible_name.lower()}")
        self._text = self._error_message = ""
        number_label = set_properties(create_label(number_text, "muted"), minimumWidth=10)
        self.setLayout(
            create_vbox(
                create_hbox(number_label, self.line_edit, self.remove_button, spacing=2), self.message_label, spacing=2
            )
        )
        self._show_message("")
        self.line_edit.editingFinished.connect(self._commit_text)

    def show_equation(self, text: str, error_message: str) -> None:
        self._text, self._error_message = text, error_message
        if not self.line_edit.isModified():
            self._show_message(error_message)
            if text != self.line_edit.text():
                self.line_edit.setText(text)
                self.line_edit.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() != Qt.Key.Key_Escape:
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.revert_text()
            self.edit_canceled.emit()
        event.accept()  # Accept the ShortcutOverride too, or a shortcut would consume the key.
        return True

    def revert_text(self) -> None:
        self.line_edit.setModified(False)
        self.show_equation(self._text, self._error_message)

    def _show_message(self, message: str) -> None:
        self.message_label.setText(message)
        self.message_label.setVisible(bool(message))

    def _request_removal(self) -> None:
        self.revert_text()
        self.equation_entered.emit(None)

    def _commit_text(self) -> None:
        if not self.line_edit.isModified():
            return
        try:
            equation = Equation(text) if (text := self.line_edit.text().strip()) else None
        except Refusal as error:
            self._show_message(str(error))
            return
        self.revert_text()
        self.equation_entered.emit(equation)


class EquationList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._is_input_requested = session, False
        self._rows: list[_EquationRow] = []
        self._rows_layout = create_vbox(spacing=4)
        self._new_row = _EquationRow("New equation", "")
        self._new_row.line_edit.setPlaceholderText("1 + 3x1 - x2 = 0")
        self._new_row.equation_entered.connect(self._add_equation)
        self._new_row.edit_canceled.connect(partial(self._add_equation, None))
        heading = create_label("Your equations", "heading")
        self.setLayout(create_vbox(heading, self._rows_layout, self._new_row, spacing=4, margins=(0, 6)))

    def focus_new_equation(self) -> None:
        self._is_input_requested = True
        self.sync_with_session()
        self._new_row.line_edit.setFocus()

    def sync_with_session(self) -> None:
        document = self._session.store.document
        curves = build_user_curves(document) if document.problem.equations or "hand" in document.view.layers else []
        for index in range(len(self._rows), len(curves)):
            self._rows.append(row := _EquationRow(f"Equation {index + 1}", str(index + 1)))
            row.equation_entered.connect(partial(self._replace_equation, index))
            row.edit_canceled.connect(lambda: self.window().setFocus())
            self._rows_layout.addWidget(row)
        for index, row in enumerate(self._rows):
            if index < len(curves):
                row.show_equation(curves[index].text, curves[index].error_message)
            else:
                row.revert_text()
            row.setVisible(index < len(curves))
        self._new_row.remove_button.setVisible(not curves)
        has_content = bool(curves) or self._is_input_requested or self._new_row.line_edit.isModified()
        self.setVisible(has_content and document.problem.task.has_classes)

    def _add_equation(self, equation: Equation | None) -> None:
        self._is_input_requested = False
        if equation:
            self._apply_edit("Add equation", len(self._session.store.document.problem.equations), equation)
        else:
            self.window().setFocus()
            self.sync_with_session()

    def _replace_equation(self, index: int, equation: Equation | None) -> None:
        self._apply_edit("Change equation" if equation else "Remove equation", index, equation)

    def _apply_edit(self, undo_label: str, index: int, equation: Equation | None) -> None:
        self._session.store.edit_document(undo_label, lambda document: document.with_equation(index, equation))
        self.sync_with_session()
