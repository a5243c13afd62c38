"""The More button, with a chip for each non-default setting whose control is hidden."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from marginlab.app.gui.session.window_session import Session
from marginlab.app.gui.widgets import (
    clear_layout,
    create_button,
    create_hbox,
    create_vbox,
    format_tooltip,
    wrap_in_frame,
)
from marginlab.app.plotting.effective_settings import SettingChip
from marginlab.app.rendering.theme import set_icon

_ROW_WIDTH, _SPACING, _CHIP_PADDING = 214, 4, 32  # In pixels. The padding includes the × sign.


class AdvancedSettingsRow(QWidget):
    toggled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._texts = session, list[str]()
        self.more_button = create_button("More", self._toggle_expanded, "more", "chevron-right")
        self.is_expanded = False
        self._first_line_layout, self._overflow_layout = create_hbox(spacing=_SPACING), create_vbox(spacing=_SPACING)
        self.setLayout(
            create_vbox(
                create_hbox(self.more_button, self._first_line_layout, None, spacing=_SPACING),
                self._overflow_layout,
                spacing=_SPACING,
            )
        )

    def show_chips(self, chips: Sequence[SettingChip]) -> None:
        if (texts := [chip.text for chip in chips]) == self._texts:
            return
        self._texts = texts
        clear_layout(self._first_line_layout)
        clear_layout(self._overflow_layout)
        line_layout, available_width = (
            self._first_line_layout,
            _ROW_WIDTH - self.more_button.sizeHint().width() - _SPACING,
        )
        for button in map(self._create_chip_button, chips):
            if (width := button.sizeHint().width()) > available_width:
                line_layout, available_width = create_hbox(spacing=_SPACING), _ROW_WIDTH
                self._overflow_layout.addWidget(wrap_in_frame(create_hbox(line_layout, None)))
            line_layout.addWidget(button)
            available_width -= width + _SPACING

    def _create_chip_button(self, chip: SettingChip) -> QPushButton:
        reset_setting = partial(self._session.store.edit_document, f"Remove {chip.text}", chip.reset_setting)
        text = self.fontMetrics().elidedText(chip.text, Qt.TextElideMode.ElideMiddle, _ROW_WIDTH - _CHIP_PADDING)
        button = create_button(f"{text}  ×", reset_setting, "chip", accessible_name=f"Remove {chip.text}")
        button.setToolTip(format_tooltip(f"{chip.text}. Click to reset it."))
        button.setParent(self)
        button.ensurePolished()
        return button

    def _toggle_expanded(self) -> None:
        self.is_expanded = not self.is_expanded
        set_icon(self.more_button, "chevron-down" if self.is_expanded else "chevron-right")
        self.toggled.emit()
