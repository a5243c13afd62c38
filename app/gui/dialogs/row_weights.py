"""The prompt for the weight of the selected points."""

from PySide6.QtWidgets import QWidget

from marginlab.app.gui.dialogs.prompts import prompt_text
from marginlab.app.gui.session.window_session import Session, edit_dataset
from marginlab.core.datasets.dataset import Dataset
from marginlab.core.errors import Refusal
from marginlab.core.expressions import parse_number
from marginlab.core.formatting import format_count


def prompt_row_weight(parent: QWidget, session: Session) -> None:
    """Open a dialog with parent `parent` that prompts for a weight and assigns it to the selected rows of `session`."""
    rows, original_data = session.store.selected_rows, session.store.document.data

    def assign_weight(data: Dataset, text: str) -> Dataset:
        if data is not original_data:
            raise Refusal(f"The points changed while the prompt was open, so the weight “{text}” was not assigned.")
        return data.with_rows_weighted(rows, parse_number(text))

    prompt_text(
        parent,
        f"Weight of {format_count(len(rows), 'point')} (2 counts a point twice, and 0 leaves it out):",
        f"{original_data.row_weights[rows[0]]:g}",
        lambda text: edit_dataset(session, "Change weight", lambda data: assign_weight(data, text)),
    )
