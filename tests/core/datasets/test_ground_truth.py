"""Bayes errors and true errors agree with closed forms and with errors counted on large samples."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from marginlab.core import Refusal
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import GENERATORS, create_source, generate_dataset, get_ground_truth
from marginlab.core.datasets.random_streams import create_trial_rng


def test_bayes_errors_of_gaussian_blobs_match_normal_distribution():
    blob_error, axis_error = norm.cdf(-np.hypot(0.9, 0.7) / 0.9), norm.cdf(-1.3 / (1.7 * 0.5))
    assert get_ground_truth(GeneratorConfig("overlapping")).bayes_error == pytest.approx(blob_error, abs=5e-4)
    xor_truth = get_ground_truth(GeneratorConfig("xor", noise=0.5))
    assert xor_truth.bayes_error == pytest.approx(2 * axis_error * (1 - axis_error), abs=1e-3)


@pytest.mark.parametrize("shape", GENERATORS)
def test_bayes_and_linear_errors_match_empirical_rates_on_large_sample(shape):
    config = GeneratorConfig(shape, 40_000, noise=0.6, boundary="x2 = x1^2 - 0.5", label_noise=0.1)
    data, truth = generate_dataset(config), get_ground_truth(config)
    assert truth.bayes_error == pytest.approx(np.mean((truth.evaluate_boundary(data.X) > 0) != data.codes), abs=0.006)
    w = np.array([1.0, -2.0])
    assert truth.compute_linear_error(w, 0.3) == pytest.approx(np.mean((data.X @ w + 0.3 > 0) != data.codes), abs=0.01)


@pytest.mark.parametrize("shape", GENERATORS)
def test_bayes_error_is_zero_without_noise(shape):
    assert get_ground_truth(GeneratorConfig(shape, noise=0)).bayes_error == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("w", "b", "disagreement"), [((-1, 1), 0, 1 / 4), ((0, 2), -1, 1 / 4), ((0, -1), 0, 1), ((0, 0), 0, 1 / 2)]
)
def test_linear_error_for_linear_ground_truth_equals_disagreement_area(w, b, disagreement):
    truth = get_ground_truth(GeneratorConfig("uniform", boundary="x2 = 0", label_noise=0.1))
    assert truth.compute_linear_error(np.array(w), b) == pytest.approx(0.1 + 0.8 * disagreement, abs=1e-14)


def test_true_error_of_constant_classifier_is_area_of_disk():
    truth = get_ground_truth(GeneratorConfig("uniform", boundary="x^2 + y^2 < 0.5"))
    assert truth.compute_true_error(lambda X: np.zeros(len(X), bool)) == pytest.approx(np.pi / 8, abs=2e-3)


def test_single_class_sample_is_resampled():
    source = create_source(GeneratorConfig("uniform"))
    assert all(source.draw_sample(create_trial_rng(0, trial), 2).codes.sum() == 1 for trial in range(50))


@pytest.mark.parametrize("shape", ["uniform", "moons"])
def test_trial_dataset_equals_sample_from_source(shape):
    config = GeneratorConfig(shape, size=12, seed=4)
    sample = create_source(config).draw_sample(create_trial_rng(4, 7), 12)
    assert (generate_dataset(replace(config, trial=7)).X == sample.X).all()
    assert get_ground_truth(replace(config, trial=7)) == sample.truth


@pytest.mark.parametrize(
    ("boundary", "message"), [("x1 = 5", "does not divide"), ("x3 = 0", "uses x3"), ("x1 +", "neither random-line")]
)
def test_invalid_boundary_is_refused(boundary, message):
    with pytest.raises(Refusal, match=message):
        create_source(GeneratorConfig("uniform", boundary=boundary))
