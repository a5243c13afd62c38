"""Generated datasets are reproducible, and independent of the splits and folds."""

from dataclasses import replace

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.document.fitting import compute_metrics, fit_problem
from marginlab.core import SVM, MaximalMargin
from marginlab.core.datasets import built_in
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import GENERATORS, generate_dataset
from marginlab.core.datasets.random_streams import assign_stratified_folds


@pytest.mark.parametrize("shape", GENERATORS)
def test_generators_are_seeded_and_larger_size_keeps_existing_points(shape):
    config = GeneratorConfig(shape, 50, 0.2, 7)
    assert (generate_dataset(replace(config, size=80)).X[:50] == generate_dataset(config).X).all()
    assert (generate_dataset(replace(config, seed=8)).X != generate_dataset(config).X).any()


def test_separable_dataset_has_minimum_margin_at_high_noise():
    data = generate_dataset(GeneratorConfig("separable", 500, 1.0))
    assert MaximalMargin().fit(data.X, data.codes).margin >= 0.3


@pytest.mark.parametrize("shape", GENERATORS)
@pytest.mark.parametrize("seed", [0, 1])
def test_test_rows_and_folds_are_uncorrelated_with_generated_positions(shape, seed):
    data = generate_dataset(GeneratorConfig(shape, 2000, 0.05, seed))
    is_test = np.isin(
        range(2000), Document.from_dataset(data).with_selection(test_share=0.3, test_seed=seed).problem.split.test_rows
    )
    for assignment in (is_test, assign_stratified_folds(data.codes, 2, seed)):
        signed_points = data.X * (2 * data.codes[:, None] - 1)
        for statistic in (*data.X.T, *signed_points.T, np.hypot(*data.X.T)):
            assert abs(np.corrcoef(assignment, statistic)[0, 1]) < 0.08


def test_spirals_have_high_test_accuracy_with_default_seeds():
    problem = (
        Document.from_dataset(built_in("spirals"), SVM(kernel="radial", gamma=1)).with_selection(test_share=0.3).problem
    )
    assert compute_metrics(fit_problem(problem).model, problem.split, problem.split.test_rows).accuracy > 0.8
