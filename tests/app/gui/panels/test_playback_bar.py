"""Tests of the suggested fixes and job progress in the playback bar."""

from PySide6.QtTest import QTest

from marginlab.app.document.document import Document
from marginlab.core import SVM, Adaline
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset
from tests.support.gui_driver import LEFT_BUTTON, wait_until
from tests.support.mixed_scale_data import create_mixed_scale_document
from tests.support.scoring import compute_expected_weights


def test_suggested_fix_restores_auto_gamma(create_gui):
    gui = create_gui(create_mixed_scale_document().with_params(gamma=1, standardize=False))
    assert gui.view_model.explanation.headline == "Overfitting."
    gui.click_button("Estimate γ from the data")
    assert gui.view_model.explanation.headline == "Optimal."
    assert (gui.view_model.fit.learner.gamma, gui.view_model.fit.learner.standardize) == (0.5, True)


def test_suggested_fix_sets_stable_learning_rate(create_gui):
    gui = create_gui(Document.from_dataset(built_in("lab"), Adaline(eta=5)))
    assert gui.view_model.explanation.text.count("Diverging.") == 1
    eta = float(f"{gui.view_model.model.largest_stable_eta / 2:.2g}")
    gui.click_button(f"Set η to {eta}")
    assert gui.view_model.model.loss_per_epoch[-1] < 0.5


def test_slow_fit_shows_points_and_progress_and_can_be_canceled(gui):
    slow_document = Document.from_dataset(
        generate_dataset(GeneratorConfig("overlapping", 200_000, 1.0)), SVM(kernel="radial", cost=1e6, gamma=100)
    )
    gui.session.store.edit_document("Load", lambda _: slow_document)
    wait_until(gui.window.playback_bar.progress_frame.isVisible)
    assert len(gui.session.scheduler.view_model.projected_points.rows) == 200_000
    QTest.mouseClick(gui.window.playback_bar.cancel_button, LEFT_BUTTON)
    assert "canceled" in gui.view_model.scenes[0].message
    gui.trigger_command("undo")
    assert gui.view_model.model.w == compute_expected_weights(gui.data)
