"""Fixtures shared by the panel tests."""

import pytest

from marginlab.app.document.document import Document
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset
from marginlab.core.learners import SVM


@pytest.fixture
def split_gui(create_gui):
    data = generate_dataset(GeneratorConfig("moons", size=90, noise=0.9, seed=1))
    gui = create_gui(Document.from_dataset(data, SVM(kernel="radial", gamma=2, cost=1, standardize=False)))
    gui.click_button("Score")
    gui.fill_field("Test rows", "31")
    return gui
