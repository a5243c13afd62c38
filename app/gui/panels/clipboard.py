"""Helpers that copy text and tables to the clipboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from marginlab.app.gui.session.window_session import Session
from marginlab.app.io.table_formatting import TABLE_STYLES


def create_table_style_menu(parent: QWidget, copy_as: Callable[[str], None]) -> QMenu:
    menu = QMenu(parent)
    for style, title in TABLE_STYLES.items():
        menu.addAction(f"As {title.lower() if style == 'cells' else title}", partial(copy_as, style))
    return menu


def copy_text(session: Session, text: str) -> None:
    QGuiApplication.clipboard().setText(text)
    session.store.notice_posted.emit("Copied.")
