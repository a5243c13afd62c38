"""The dropdown for selecting a learner, grouped by category."""

from PySide6.QtGui import QStandardItemModel

from marginlab.app.gui.widgets import Dropdown
from marginlab.core.learners import LEARNERS, Learner, get_learner_groups


def create_learner_dropdown(external_learner: Learner | None = None) -> Dropdown:
    """Create a dropdown of the learners, with a disabled heading item for each learner group.

    If `external_learner` is not None, it is the first item.
    """
    labels = {external_learner.name: external_learner.title} if external_learner else {}
    for title, names in get_learner_groups().items():
        labels |= {title: title} | {name: LEARNERS[name].title for name in names}
    dropdown = Dropdown("Algorithm", labels)
    item_model = dropdown.model()
    assert isinstance(item_model, QStandardItemModel)
    for index, key in enumerate(labels):
        if key in get_learner_groups():
            heading, font = item_model.item(index), dropdown.font()
            font.setItalic(True)
            heading.setFont(font)
            heading.setEnabled(False)
    return dropdown
