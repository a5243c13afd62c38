"""Every JIT-compiled loop gives the same result interpreted and compiled."""

import copy
import importlib
import inspect
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import marginlab.app.rendering
import marginlab.core
from marginlab.app.rendering.rasterizer import Sprite, draw_line_segments, draw_scaled_image, draw_sprites
from marginlab.core import SVM, KernelPerceptron, Perceptron
from marginlab.core.estimators import SVC
from marginlab.core.jit import disable_jit, find_jit_source_files, jit_compile
from marginlab.core.jit.warm_up import call_all_jit_functions
from tests.support.reference_data import make_blobs


def find_compiled_loops():
    module_names = [
        module.name
        for package in (marginlab.core, marginlab.app.rendering)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    module_attributes = [
        attribute for name in module_names for attribute in vars(importlib.import_module(name)).values()
    ]
    return {
        get_loop_name(attribute): attribute for attribute in module_attributes if isinstance(attribute, jit_compile)
    }


def get_loop_name(loop):
    return f"{loop._function.__module__.removeprefix('marginlab.')}.{loop._function.__name__}"


def run_workload():
    call_all_jit_functions()
    X, y = make_blobs(1, 20, 2, distance=1.0)
    for learner in (SVM(kernel="polynomial", degree=2), Perceptron(keep="best"), KernelPerceptron(kernel="radial")):
        learner.fit(X, y)
    SVM(kernel="custom", kernel_formula="cos(x1 - z1)*exp(-distance^1.3) + tanh(dot)/(2 + distance)").fit(X, y)
    SVC().fit(X, np.arange(len(X)) % 3)
    rng = np.random.default_rng(0)
    pixels, clip_rect = np.full((12, 16), 0xFFFFFFFF, np.uint32), (1, 1, 15, 11)
    image = rng.integers(0, 2**24, (8, 4), np.uint32) | np.uint32(0xFF000000)
    draw_scaled_image(pixels, clip_rect, image, 0.5, 1.5, 13.0, 9.0)
    draw_sprites(pixels, clip_rect, Sprite.from_image(image), np.array([[0.0, 0, 0], [7, 5, 1], [15, 11, 0]]))
    draw_line_segments(pixels, clip_rect, rng.uniform(-2, 16, (4, 4)), 1.7, 0xFF2060C0, 0.6)


@pytest.fixture(scope="module")
def recorded_calls():
    """Return a dict from each JIT loop to its argument tuples in `run_workload`, including nested calls."""
    calls, call_loop = {}, jit_compile.__call__

    def record_call(loop, *arguments):
        calls.setdefault(loop, []).append(copy.deepcopy(arguments))
        return call_loop(loop, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jit_compile, "__call__", record_call)
        run_workload()
        with disable_jit():  # Machine code calls other loops without `__call__`.
            for loop, argument_lists in list(calls.items()):
                for arguments in list(argument_lists):
                    call_loop(loop, *copy.deepcopy(arguments))
    return calls


def assert_all_close(actual, expected, label):
    if isinstance(expected, tuple):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_all_close(*pair, f"{label}[{index}]")
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9, err_msg=label)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=label)


LOOPS = find_compiled_loops()


@pytest.mark.parametrize("name", LOOPS)
def test_interpreted_and_compiled_results_agree(recorded_calls, name):
    loop = LOOPS[name]
    assert loop in recorded_calls, f"Make run_workload call {name}."
    for arguments in recorded_calls[loop]:
        interpreted_arguments, compiled_arguments = copy.deepcopy(arguments), copy.deepcopy(arguments)
        with disable_jit():
            expected = loop(*interpreted_arguments)
        assert_all_close(loop(*compiled_arguments), expected, "result")
        assert_all_close(compiled_arguments, interpreted_arguments, "arguments")


def test_cache_key_covers_the_source_file_of_every_loop():
    source_paths = {Path(inspect.getfile(loop._function)) for loop in LOOPS.values()}
    assert {"rasterizer.py", "smo.py"} <= {path.name for path in source_paths}
    assert source_paths <= set(find_jit_source_files())
