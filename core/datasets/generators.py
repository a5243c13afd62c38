"""Seeded generators of synthetic datasets."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from marginlab.core.arrays import FloatArray
from marginlab.core.datasets.dataset import Dataset, GeneratorConfig, find_name_index
from marginlab.core.datasets.ground_truth import RANDOM_LINE, DataSource, GroundTruth, Sample
from marginlab.core.datasets.noisy_sine import SINE_SHAPE, SINE_TITLE, generate_noisy_sine
from marginlab.core.datasets.random_streams import create_rng, create_trial_rng
from marginlab.core.datasets.shape_source import GaussianMixtureSource, SeparatedSource, ShapeFunction, ShapeSource
from marginlab.core.datasets.uniform_source import UniformSource
from marginlab.core.parameters import SEED_RANGE, SEED_SLIDER_RANGE, NumericRange, ParameterSpec, TextDomain
from marginlab.core.validation import MAX_ROWS

UNIFORM_SHAPE = "uniform"
MAX_TRIAL_COUNT = 1_000_000


def _convert_polar_to_cartesian(angle: FloatArray, radius: FloatArray | float) -> FloatArray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _generate_separable(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    normal_offset = y * (0.3 + np.abs(1.2 + 2 * noise[:, 0]))  # The absolute value keeps the classes separable.
    tangent_offset = 2.6 * noise[:, 1] + t - 0.5
    return np.column_stack([0.8 * normal_offset - 0.6 * tangent_offset, 0.6 * normal_offset + 0.8 * tangent_offset])


def _generate_overlapping(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    return np.outer(y, [0.9, 0.7]) + 3 * noise


def _generate_moons(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    return (_convert_polar_to_cartesian(np.pi * t, 2.0) - [1.0, 0.5]) * -y[:, None] + noise


def _generate_circles(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    return _convert_polar_to_cartesian(2 * np.pi * t, 1.6 - 0.8 * y) + noise


def _generate_xor(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    x_center = np.where(t < 0.5, -1.3, 1.3)
    return np.asarray(np.column_stack([x_center, x_center * y]) + 1.7 * noise, float)


def _generate_spirals(y: FloatArray, t: FloatArray, noise: FloatArray) -> FloatArray:
    arc_fraction = np.sqrt(0.02 + t)
    return _convert_polar_to_cartesian(3 * np.pi * arc_fraction, 3 * arc_fraction * y) + 0.4 * noise


_SHAPES: dict[str, tuple[str, ShapeFunction, type[ShapeSource]]] = {
    "separable": ("Separable blobs", _generate_separable, SeparatedSource),
    "overlapping": ("Overlapping blobs", _generate_overlapping, GaussianMixtureSource),
    "moons": ("Moons", _generate_moons, GaussianMixtureSource),
    "circles": ("Circles", _generate_circles, GaussianMixtureSource),
    "xor": ("XOR", _generate_xor, GaussianMixtureSource),
    "spirals": ("Spirals", _generate_spirals, GaussianMixtureSource),
}
GENERATORS = {name: entry[0] for name, entry in _SHAPES.items()} | {UNIFORM_SHAPE: "Known boundary"}  # The titles.
ALL_GENERATORS = GENERATORS | {SINE_SHAPE: SINE_TITLE}  # `GENERATORS` omits the regression dataset.
GENERATOR_PARAMETERS = {
    "boundary": ParameterSpec(
        "Boundary",
        TextDomain(lambda boundary: UniformSource(boundary, 0.0), RANDOM_LINE),
        f"The true boundary in the square from −1 to 1: an equation such as x2 = x1^2 − 0.5, or {RANDOM_LINE}.",
    ),
    "size": ParameterSpec(
        "Points",
        NumericRange(2, MAX_ROWS, is_integer=True),
        "How many points to make.",
        NumericRange(10, 2000, is_log=True, is_integer=True),
    ),
    "noise": ParameterSpec(
        "Noise", NumericRange(0, 100), "How far the points scatter from the shape.", NumericRange(0, 1)
    ),
    "label_noise": ParameterSpec("Label noise", NumericRange(0, 0.5), "The probability that a label is flipped."),
    "seed": ParameterSpec("Seed", SEED_RANGE, "The same seed gives the same points.", SEED_SLIDER_RANGE),
    "trial": ParameterSpec(
        "Trial",
        NumericRange(0, MAX_TRIAL_COUNT, is_integer=True),
        "The number of the simulation trial whose points are shown. 0 is the original sample.",
        NumericRange(0, 100, is_integer=True),
    ),
}


def get_generator_parameter_names(config: GeneratorConfig) -> list[str]:
    """Return the keys of `GENERATOR_PARAMETERS` that affect the points of `config.shape`."""
    is_uniform = config.shape != SINE_SHAPE and _get_shape_name(config) == UNIFORM_SHAPE
    unused_names = {"noise"} if is_uniform else {"boundary", "label_noise"}
    return [name for name in GENERATOR_PARAMETERS if name not in unused_names]


def has_random_boundary(config: GeneratorConfig) -> bool:
    """Return whether `config` has `UNIFORM_SHAPE` and `RANDOM_LINE`, so that each trial samples a new boundary."""
    return _get_shape_name(config) == UNIFORM_SHAPE and config.boundary == RANDOM_LINE


def create_source(config: GeneratorConfig) -> DataSource:
    """Return the source of samples for `config`, whose `size`, `seed` and `trial` are ignored."""
    if (shape := _get_shape_name(config)) == UNIFORM_SHAPE:
        return _create_uniform_source(config.boundary, _get_valid_value(config, "label_noise"))
    return _create_shape_source(shape, _get_valid_value(config, "noise"))


def generate_dataset(config: GeneratorConfig) -> Dataset:
    if config.shape == SINE_SHAPE:
        arguments = (_get_valid_value(config, name) for name in ("size", "noise", "seed", "trial"))
        return replace(generate_noisy_sine(*arguments), generator_config=config)
    X, codes, _ = _draw_configured_sample(config)
    title = GENERATORS[_get_shape_name(config)]
    return replace(Dataset.from_arrays(title, ("x1", "x2"), X, ("A", "B"), codes), generator_config=config)


@functools.lru_cache(maxsize=16)
def get_ground_truth(config: GeneratorConfig) -> GroundTruth:
    """Return the distribution from which `generate_dataset` draws the points of `config`."""
    if (shape := _get_shape_name(config)) in _SHAPES:
        return _create_shape_source(shape, _get_valid_value(config, "noise"))
    return _draw_configured_sample(config).truth


def _draw_configured_sample(config: GeneratorConfig) -> Sample:
    size, seed, trial = (_get_valid_value(config, name) for name in ("size", "seed", "trial"))
    if trial or (shape := _get_shape_name(config)) == UNIFORM_SHAPE:
        return create_source(config).draw_sample(create_trial_rng(seed, trial), size)
    # With separate streams, a larger size appends points and leaves the existing ones unchanged.
    t, unit_noise = create_rng("shape", seed).random(size), create_rng("scatter", seed).normal(size=(size, 2))
    return _create_shape_source(shape, _get_valid_value(config, "noise")).transform_variates(t, unit_noise)


def _get_shape_name(config: GeneratorConfig) -> str:
    return list(GENERATORS)[find_name_index(config.shape, list(GENERATORS), "shape")]


def _get_valid_value(config: GeneratorConfig, name: str) -> Any:
    """Return the field `name` of `config`, or raise `Refusal` if its value is outside the parameter's domain."""
    return GENERATOR_PARAMETERS[name].validate_value(getattr(config, name))


# Sources are cached so that all samples share one quadrature.
_create_uniform_source = functools.lru_cache(maxsize=16)(UniformSource)


@functools.lru_cache(maxsize=16)
def _create_shape_source(shape: str, noise: float) -> ShapeSource:
    _, generate_points, source_class = _SHAPES[shape]
    return source_class(generate_points, noise)
