"""The ground truth of the generators that add Gaussian noise to a shape with two equally likely classes."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from marginlab.core.arrays import FloatArray, IntArray
from marginlab.core.datasets.ground_truth import (
    QUADRATURE_POINT_COUNT,
    DataSource,
    GroundTruth,
    Quadrature,
    Sample,
    create_low_discrepancy_points,
)

# The arguments are, for each point: the label y = ±1, t uniform on [0, 1), and Gaussian noise in two dimensions.
ShapeFunction = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]

_CENTER_COUNT = 192  # The number of Gaussian components that approximate a curve.
_MIN_STD = 1e-3  # Without noise, the Bayes boundary is not unique. Its limit is equidistant from the two classes.
_BATCH_ROW_COUNT = 1024


@dataclass(frozen=True)
class ShapeSource(DataSource, GroundTruth):
    """The distribution of `generate_points` with Gaussian noise of standard deviation `noise`."""

    generate_points: ShapeFunction
    noise: float

    @abstractmethod
    def compute_posteriors(self, X: FloatArray) -> FloatArray:
        """Return the probability of class code 1 at each row of `X`."""

    def draw_sample(self, rng: np.random.Generator, size: int) -> Sample:
        return self.transform_variates(rng.random(size), rng.normal(size=(size, 2)))

    def transform_variates(self, t: FloatArray, unit_noise: FloatArray) -> Sample:
        """Return the sample for the uniform variates `t` and standard normal `unit_noise`, with alternating codes."""
        codes: IntArray = np.arange(len(t)) % 2
        return Sample(self.generate_points(2.0 * codes - 1, t, self.noise * unit_noise), codes, self)

    def build_quadrature(self) -> Quadrature:
        uniforms = create_low_discrepancy_points(QUADRATURE_POINT_COUNT // 2, 3)
        unit_noise = np.vectorize(NormalDist().inv_cdf)(uniforms[:, 1:])
        X = self.transform_variates(uniforms[:, 0].repeat(2), unit_noise.repeat(2, axis=0)).X
        return Quadrature(X, self.compute_posteriors(X))


class GaussianMixtureSource(ShapeSource):
    """A shape with additive isotropic noise, so that each class is a mixture of Gaussians along a curve."""

    def evaluate_boundary(self, X: FloatArray) -> FloatArray:
        """Return the log odds of class code 1 at each row of `X`."""
        batches = np.array_split(X, len(X) // _BATCH_ROW_COUNT + 1)
        return np.concatenate(
            [self._compute_log_density(batch, 1) - self._compute_log_density(batch, 0) for batch in batches]
        )

    def compute_posteriors(self, X: FloatArray) -> FloatArray:
        return 0.5 + 0.5 * np.tanh(self.evaluate_boundary(X) / 2)

    @functools.cached_property
    def _class_centers(self) -> list[FloatArray]:
        """Each class's distinct component means, which have equal weights."""
        t, zero_noise = (np.arange(_CENTER_COUNT) + 0.5) / _CENTER_COUNT, np.zeros((_CENTER_COUNT, 2))
        return [np.unique(self.generate_points(np.full(_CENTER_COUNT, y), t, zero_noise), axis=0) for y in (-1.0, 1.0)]

    @functools.cached_property
    def _variance(self) -> float:
        """The variance of each component, including the factor by which `generate_points` scales the noise."""
        center, offset_point = self.generate_points(np.ones(2), np.zeros(2), np.array([[0.0, 0.0], [self.noise, 0.0]]))
        return max(float(offset_point[0] - center[0]), _MIN_STD) ** 2

    def _compute_log_density(self, X: FloatArray, code: int) -> FloatArray:
        """Return the log density of class `code` at the rows of `X`, up to a term that both classes share."""
        centers = self._class_centers[code]
        exponents = (X @ centers.T - 0.5 * (centers**2).sum(axis=1)) / self._variance
        max_exponents = exponents.max(axis=1)
        # Clipping avoids slow subnormal results.
        relative_densities = np.exp(np.maximum(exponents - max_exponents[:, None], -50.0))
        return np.asarray(max_exponents + np.log(relative_densities.mean(axis=1)))


class SeparatedSource(ShapeSource):
    """Two linearly separable, mirror-symmetric classes. The Bayes boundary is defined as their axis of symmetry."""

    def evaluate_boundary(self, X: FloatArray) -> FloatArray:
        positive_center = self.generate_points(np.ones(1), np.full(1, 0.5), np.zeros((1, 2)))[0]
        return np.asarray(X @ positive_center)

    def compute_posteriors(self, X: FloatArray) -> FloatArray:
        return (self.evaluate_boundary(X) > 0).astype(float)
