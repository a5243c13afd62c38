"""The true boundary and the true error of generated data, in the window and on the command line."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from marginlab.app import platform_info
from marginlab.app.cli.reports import build_fit_report
from marginlab.app.document.document import Document
from marginlab.app.document.fitting import fit_problem
from marginlab.app.document.ground_truth import compute_error_rates
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.app.options.command_builder import build_plot_command
from marginlab.app.options.problem import build_document
from marginlab.app.plotting.pipeline import PlotPipeline
from marginlab.core import SVM, Monitor, Refusal
from marginlab.core.charts.marks import Area
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset

PARABOLA_CONFIG = GeneratorConfig("uniform", size=40, boundary="x2 = x1^2 - 0.5", label_noise=0.1)


def compute_polygon_area(vertices):
    x, y = vertices.T
    return abs(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@pytest.mark.parametrize("positive_class", [None, "A", "B"])
@pytest.mark.parametrize("learner", [SVM(), SVM(kernel="radial", gamma=2, cost=10)])
def test_shaded_area_and_true_error_match_disagreement_on_random_points(learner, positive_class):
    document = Document.from_dataset(generate_dataset(PARABOLA_CONFIG), learner).with_selection(positive=positive_class)
    view_model = PlotPipeline().build_view_model(document.with_layer("truth", True))
    X = np.random.default_rng(0).uniform(-1, 1, (50_000, 2))
    is_positive = (X[:, 1] > X[:, 0] ** 2 - 0.5) ^ (positive_class == "A")
    disagreement = np.mean((view_model.model.decision_function(X) > 0) != is_positive)
    areas = [mark for mark in view_model.scenes[0].background_marks if isinstance(mark, Area)]
    assert sum(compute_polygon_area(area.corners) for area in areas) / 4 == pytest.approx(disagreement, abs=0.006)
    error_rates = compute_error_rates(document.problem.split, view_model.model)
    assert error_rates[1:] == pytest.approx((0.1 + 0.8 * disagreement, 0.1), abs=0.006)


def test_fit_report_has_true_error_of_line_on_gaussian_blobs():
    report = build_fit_report(build_document("overlapping", {"sample_size": "30", "noise": "0.4"})[0], Monitor())
    w, b = np.array(report["w"]), report["b"]
    mean_margins = (w @ [0.9, 0.7] + np.array([b, -b])) / np.linalg.norm(w)
    assert report["rows"] == 30
    assert report["true_error"] == pytest.approx(norm.cdf(-mean_margins / 1.2).mean(), abs=2e-3)
    assert report["bayes_error"] == pytest.approx(norm.cdf(-np.hypot(0.9, 0.7) / 1.2), abs=1e-3)


@pytest.mark.parametrize(("source", "option"), [("moons", "label_noise"), ("uniform", "noise"), ("iris", "trial")])
def test_inapplicable_generator_option_raises_refusal(source, option):
    with pytest.raises(Refusal, match="1 applies only to"):
        build_document(source, {option: "1"})


def test_generator_is_saved_and_copied_as_command(monkeypatch):
    monkeypatch.setattr(platform_info, "IS_WINDOWS", False)
    document = Document.from_dataset(generate_dataset(replace(PARABOLA_CONFIG, trial=3)))
    assert decode_project(encode_project(document)).data.generator_config == document.data.generator_config
    assert build_plot_command(document, None, []) == (
        "marginlab plot uniform --sample-size 40 --boundary 'x2 = x1^2 - 0.5' --label-noise 0.1 --trial 3"
    )


def test_true_error_is_unknown_without_both_features():
    problem = Document.from_dataset(generate_dataset(PARABOLA_CONFIG)).with_selection(features=(0,)).problem
    assert compute_error_rates(problem.split, fit_problem(problem).model) is None


def test_shortcut_resamples_with_typed_boundary_and_undo_restores_points(gui):
    gui.trigger_command("data uniform")
    gui.fill_field("Boundary", "x1 = 0.5")
    first_points = gui.data.X
    gui.press_keys("M")
    assert not np.array_equal(gui.data.X, first_points)
    assert gui.data.codes.tolist() == (gui.data.X[:, 0] > 0.5).tolist()
    gui.trigger_command("undo")
    assert np.array_equal(gui.data.X, first_points)


def test_new_sample_is_disabled_after_loading_table(gui):
    for command_name in ("data uniform", "data and", "data moons", "data and"):
        gui.trigger_command(command_name)
    assert not gui.window.menu_manager.actions["new sample"].isEnabled()


def test_saved_points_with_invalid_generator_arguments_have_no_true_error():
    content = encode_project(Document.from_dataset(generate_dataset(PARABOLA_CONFIG)).with_layer("truth", True))
    view_model = PlotPipeline().build_view_model(decode_project(content.replace(b"x1^2 - 0.5", b"x1^^")))
    assert view_model.model
    assert "true error" not in view_model.scenes[0].footnote
