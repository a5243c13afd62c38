"""A small call of the JIT-compiled loop that traces hulls."""

import numpy as np

from marginlab.core.geometry.hulls import compute_reduced_hull
from marginlab.core.jit.warm_up import CompilePhase


def _warm_up_hulls() -> None:
    compute_reduced_hull(np.random.default_rng(0).normal(size=(20, 2)), 0.3)


WARM_UP_CALLS = {CompilePhase.SECOND_PROCESS: _warm_up_hulls}
