"""Tests of Monte Carlo simulations on data with a known ground truth."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import sem
from sklearn.svm import SVC

from marginlab.core import LDA, SVM, MaximalMargin, Monitor, Perceptron, Refusal, run_simulation
from marginlab.core.datasets.dataset import GeneratorConfig
from marginlab.core.datasets.generators import create_source, generate_dataset
from marginlab.core.learners import LEARNERS
from marginlab.core.model_selection.simulation import (
    ErrorCurve,
    Simulation,
    build_histogram_chart,
    build_summary_table,
    experiment,
    seed_learner,
    simulate_parameter_curve,
)
from marginlab.core.model_selection.simulation.results import TrialOutcome
from marginlab.core.model_selection.simulation.statistics import StreamingHistogram

PERCEPTRON = Perceptron(sampling="random-mistake", rule="y-times-x", at_zero="mistake", epochs=100_000)


def create_simulation(*learners, boundary="random-line", label_noise=0.0, **settings):
    source = create_source(GeneratorConfig("uniform", boundary=boundary, label_noise=label_noise))
    return Simulation(source, learners=learners, **settings)


# Each pair is the mean of 10,000 trials of an independent implementation, and its standard error.
@pytest.mark.parametrize(
    ("sample_size", "updates", "perceptron_error", "margin_error", "support_vectors", "win_rate"),
    [
        (10, (10.6, 0.3), (0.1075, 0.0007), (0.0906, 0.0006), (2.85, 0.005), (0.62, 0.005)),
        (100, (109, 3), (0.0135, 0.0001), (0.0107, 0.0001), (3.00, 0.005), (0.64, 0.005)),
    ],
)
def test_means_match_the_reference(sample_size, updates, perceptron_error, margin_error, support_vectors, win_rate):
    result = run_simulation(PERCEPTRON, compare=MaximalMargin(), sample_size=sample_size, trials=1500)
    perceptron_entry, margin_entry = result.to_dict()["results"]
    for entry, column, (expected_mean, expected_error) in [
        (perceptron_entry, "updates", updates),
        (perceptron_entry, "true_error", perceptron_error),
        (margin_entry, "true_error", margin_error),
        (margin_entry, "support_vectors", support_vectors),
        (margin_entry, "win_rate", win_rate),
    ]:
        tolerance = 4 * math.hypot(entry["standard_errors"][column], expected_error)
        assert entry[column] == pytest.approx(expected_mean, abs=tolerance), column
    assert result.describe_failures() == []


@pytest.mark.parametrize(
    ("learner", "reference", "boundary", "evaluate_boundary"),
    [
        (SVM(cost=10), SVC(kernel="linear", C=10), "x2 = x1/2", lambda x1, x2: x2 - x1 / 2),
        (SVM(kernel="radial", gamma=2), SVC(gamma=2), "x1^2 + x2^2 = 0.5", lambda x1, x2: x1**2 + x2**2 - 0.5),
    ],
)
def test_trial_error_rates_match_sklearn_on_regenerated_dataset(learner, reference, boundary, evaluate_boundary):
    summary = run_simulation(learner, boundary=boundary, label_noise=0.1, sample_size=30, trials=3, seed=7).summaries[0]
    trial = generate_dataset(GeneratorConfig("uniform", 30, seed=7, boundary=boundary, label_noise=0.1, trial=3))
    test_points = np.random.default_rng(0).uniform(-1, 1, (50_000, 2))
    disagreement = 1 - reference.fit(trial.X, trial.codes).score(test_points, evaluate_boundary(*test_points.T) > 0)
    expected_errors = [1 - reference.score(trial.X, trial.codes), 0.1 + 0.8 * disagreement]
    np.testing.assert_allclose(summary.trial_rows[2, :2], expected_errors, atol=0.008)


def test_streamed_statistics_equal_those_of_the_trial_rows():
    first_summary, summary = run_simulation(PERCEPTRON, compare=[LDA()], sample_size=10, trials=600).summaries
    true_errors = summary.trial_rows[:, 1]
    assert summary.means["true_error"] == pytest.approx(true_errors.mean())
    assert summary.standard_errors["true_error"] == pytest.approx(sem(true_errors))
    assert summary.win_rate == pytest.approx(np.mean(true_errors < first_summary.trial_rows[:, 1]))
    assert summary.means.keys() == {"training_error", "true_error"}


@pytest.mark.parametrize("learner_class", LEARNERS.values())
def test_every_classifier_is_simulated_and_other_learners_are_refused(learner_class):
    if not (learner := learner_class()).task.has_classes:
        with pytest.raises(Refusal, match=f"the learner {learner.name} is not"):
            run_simulation(learner)
        return
    summary = run_simulation(learner, boundary="x1 = x2", trials=3).get_summary()
    assert summary.means["true_error"] < 0.2
    for column in "updates", "support_vectors":
        assert (column in summary.means) == (column in summary.models[0].figures())


def test_win_rate_is_zero_for_equal_true_errors():
    assert run_simulation(SVM(), compare=SVM(), sample_size=10, trials=10).get_summary(0, 1).win_rate == 0


def test_result_does_not_depend_on_threads_updates_or_other_learners(monkeypatch):
    expected_entry = run_simulation(PERCEPTRON, sample_size=10, trials=260, seed=4).to_dict()["results"][0]
    monkeypatch.setattr(experiment, "_UPDATE_INTERVAL_S", 0.05)
    simulation = create_simulation(PERCEPTRON, LDA(), sample_sizes=(5, 10), trial_count=260, seed=4)
    with ThreadPoolExecutor(2) as executor:
        for result in executor.map(lambda callback: simulation.run_trials(None, callback), [None, lambda _: None]):
            assert result.get_summary(1, 0).to_dict() == expected_entry


def test_seeded_learner_reproduces_its_trial():
    simulation = create_simulation(PERCEPTRON, trial_count=5, seed=2)
    sample = simulation.draw_trial(100, 5)
    model = seed_learner(PERCEPTRON, 2, 5).fit(sample.X, sample.codes)
    assert model.w.tolist() == simulation.run_trials().get_summary().models[4].w.tolist()
    assert seed_learner(PERCEPTRON, 2, 5) != seed_learner(PERCEPTRON, 2, 4)


def test_canceled_run_returns_the_finished_trials(monkeypatch):
    monkeypatch.setattr(experiment, "_UPDATE_INTERVAL_S", -1)
    monitor = Monitor()

    def cancel_after_seven_trials(partial_result):
        if partial_result.completed_trial_count >= 7:
            monitor.cancel()

    result = create_simulation(SVM(), trial_count=1_000_000).run_trials(monitor, cancel_after_seven_trials)
    assert not result.is_complete
    assert 7 <= result.completed_trial_count < 20
    assert result.to_dict() == run_simulation(SVM(), trials=result.completed_trial_count).to_dict()


def test_memory_does_not_grow_with_the_trial_count():
    result = run_simulation(Perceptron(), sample_size=5, trials=1)
    trials = [[TrialOutcome(0.2, 0.1, update_count)] for update_count in range(250)]
    tracemalloc.start()
    for _ in range(200):
        result = result.with_trials(trials)
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.completed_trial_count == 50_001
    assert retained_bytes < 8 * 50_000


def test_refused_and_capped_trials_are_counted():
    simulation = create_simulation(MaximalMargin(), PERCEPTRON.with_settings(epochs=5000), label_noise=0.15)
    result = run_simulation(
        simulation.learners[0], compare=simulation.learners[1], label_noise=0.15, sample_size=8, trials=20
    )
    samples = [simulation.draw_trial(8, trial_number) for trial_number in range(1, 21)]
    inseparable_count = sum(SVC(kernel="linear", C=1e5).fit(X, codes).score(X, codes) < 1 for X, codes, _ in samples)
    assert 0 < inseparable_count == result.summaries[0].refused_count == result.summaries[1].capped_count
    refusal_message, cap_message = result.describe_failures()
    assert f"{inseparable_count} of 20 trials refused" in refusal_message
    assert "epoch cap" in cap_message
    assert build_summary_table(result)[0][-2:] == ("Refused", "Epoch-capped")


def test_learner_that_is_always_refused_has_no_means():
    result = run_simulation(MaximalMargin(), compare=LDA(), label_noise=0.4, sample_size=[60, 80], trials=3)
    refused_entry, compared_entry, *_ = result.to_dict()["results"]
    assert (refused_entry["true_error"], refused_entry["refused_trials"], compared_entry["win_rate"]) == (None, 3, None)
    assert "6 fits refused" in ErrorCurve.from_sample_sizes(result).build_chart().scene.footnote
    with pytest.raises(Refusal, match="not separable"):
        build_histogram_chart(result.get_summary())


def test_bin_merging_preserves_histogram_counts():
    batches = [np.random.default_rng(0).integers(0, limit, 500) for limit in (10, 5000, 100_000)]
    histogram = StreamingHistogram(1.0)
    for batch in batches:
        histogram = histogram.with_values(batch)
    edges, counts, overflow_count = histogram.compute_bins(30, 0.9)
    assert counts.tolist() == np.histogram(batches, edges)[0].tolist()
    assert 0 < overflow_count == 1500 - counts.sum() <= 150


def test_histogram_click_selects_the_nearest_trial():
    summary = run_simulation(SVM(), sample_size=10, trials=50).get_summary()
    chart = build_histogram_chart(summary, "true_error")
    assert chart.data.columns[1].sum() == 50
    assert chart.find_target(np.array([1.0, 0.0])) == 1 + summary.trial_rows[:, 1].argmax()


def test_parameter_curve_shows_underfitting_and_overfitting():
    simulation = create_simulation(
        SVM(kernel="radial", cost=10), boundary="x1^2 + x2^2 = 0.5", label_noise=0.1, sample_sizes=(60,), trial_count=15
    )
    curve = simulate_parameter_curve(simulation, "gamma", [300, 0.01, 1])
    assert curve.get_means("true_error").argmin() == 1
    assert (np.diff(curve.get_means("training_error")) < 0).all()
    assert curve.build_chart().targets == [0.01, 1, 300]
    with pytest.raises(Refusal, match="not 'degree'"):
        simulate_parameter_curve(simulation, "degree")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trials": 0}, "trials must be .* not 0"),
        ({"trials": 2_000_000}, "trials must be .* not 2000000"),
        ({"sample_size": 1}, "sample size must be .* not 1"),
        ({"sample_size": []}, "sample sizes is 0"),
        ({"seed": -1}, "seed must be .* not -1"),
        ({"compare": ["svm"]}, "not 'svm'"),
        ({"boundary": "x1 = 5"}, "x1 = 5"),
    ],
)
def test_invalid_argument_is_refused(arguments, message):
    with pytest.raises(Refusal, match=message):
        run_simulation(**arguments)
