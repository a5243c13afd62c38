"""The Qt table model of the import preview, which shows the role of each column and the dropped rows."""

from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from marginlab.app.io.readers import ImportResult
from marginlab.app.io.readers.dataset_builder import ImportedDataset
from marginlab.app.rendering import theme
from marginlab.core.formatting import truncate_text

ModelIndex = QModelIndex | QPersistentModelIndex
_CACHED_COLUMN_COUNT = 24


def get_target_name(imported_dataset: ImportedDataset) -> str | None:
    """Return the name of the target column of `imported_dataset`, or None if it was not read for regression."""
    target_feature = imported_dataset.target_feature
    return None if target_feature is None else imported_dataset.data.features[target_feature]


class PreviewTableModel(QAbstractTableModel):
    def __init__(self, result: ImportResult, parent: QWidget) -> None:
        super().__init__(parent)
        self._table, self._imported_dataset = result.table, result.imported
        columns = result.table.columns if result.table else ()
        self._get_cell_getter = lru_cache(_CACHED_COLUMN_COUNT)(lambda index: columns[index].create_cell_getter())

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self._table) if self._table else 0

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self._table.columns) if self._table else 0

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not self._table:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self._table.line_numbers[section])
        column_role = ""
        if imported_dataset := self._imported_dataset:
            column_role = (
                "label"
                if section == imported_dataset.label_index
                else "target"
                if self._table.columns[section].name == get_target_name(imported_dataset)
                else imported_dataset.exclusion_reasons.get(section, "feature")
            )
        return f"{truncate_text(self._table.columns[section].name, 16)}\n{column_role}"

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and self._table:
            return truncate_text(self._get_cell_getter(index.column())(index.row()), 40)
        if imported_dataset := self._imported_dataset:
            if role == Qt.ItemDataRole.ForegroundRole and (
                index.column() in imported_dataset.exclusion_reasons or not imported_dataset.is_kept[index.row()]
            ):
                return QColor(
                    theme.get_current_theme().muted
                    if imported_dataset.is_kept[index.row()]
                    else theme.get_current_theme().foreground
                )
            if role == Qt.ItemDataRole.BackgroundRole and (
                index.column() == imported_dataset.label_index or not imported_dataset.is_kept[index.row()]
            ):
                return QColor(
                    theme.get_current_theme().inset_background
                    if imported_dataset.is_kept[index.row()]
                    else theme.get_current_theme().highlight
                )
        return None
