"""Data generation, timing and Markdown table output for the benchmarks."""

import statistics
import time

import numpy as np

from marginlab.core.datasets.dataset import Dataset, GeneratorConfig
from marginlab.core.datasets.generators import generate_dataset


def make_dataset(shape, row_count, feature_count=2):
    """Return `X, y` from the generator `shape`. Features beyond the first two are noise, and all are rotated."""
    data, rng = generate_dataset(GeneratorConfig(shape, row_count, 0.45, seed=11)), np.random.default_rng(11)
    X = np.column_stack([data.X, rng.normal(size=(row_count, feature_count - 2))]) * 0.6
    return X @ np.linalg.qr(rng.normal(size=(feature_count, feature_count)))[0], data.codes


def make_clusters(row_count, class_count):
    """Return interleaved spirals if `class_count` is 2, and otherwise overlapping blobs on a ring."""
    if class_count == 2:
        return generate_dataset(GeneratorConfig("spirals", row_count, 0.6, seed=11))
    codes = np.arange(row_count) % class_count
    X = 3 * np.column_stack([np.cos(codes * 2 * np.pi / class_count), np.sin(codes * 2 * np.pi / class_count)])
    X += np.random.default_rng(11).normal(size=X.shape) * 0.5
    return Dataset.from_arrays("Ring", ("x1", "x2"), X, [f"c{code}" for code in range(class_count)], codes)


def time_call(job):
    """Return the duration of one call of `job`, in ms."""
    start_time = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start_time)


def measure_median_ms(job, budget_ms=150):
    """Call `job` repeatedly for about `budget_ms`, and return its median duration in ms, excluding the warm-up call."""
    durations_ms = [time_call(job)]
    while sum(durations_ms) < budget_ms or (len(durations_ms) < 3 and durations_ms[-1] < 1000):
        durations_ms.append(time_call(job))
    return statistics.median(durations_ms[1:] or durations_ms)


def measure_interleaved(run_marginlab, run_baseline, round_count):
    """Return the median durations in ms of `run_marginlab` and `run_baseline` over `round_count` rounds.

    The calls alternate, so that system load affects both equally.
    """
    durations_ms = [(time_call(run_marginlab), time_call(run_baseline)) for _ in range(1 + round_count)][1:]
    return [statistics.median(column) for column in zip(*durations_ms, strict=True)]


def format_value(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def print_header(*columns):
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print(
        "| " + " | ".join(format_value(cell) if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )
