"""The examples in the docstrings of `marginlab.core`."""

import doctest
import importlib
import pkgutil

import marginlab.core

MODULES = [
    "marginlab.core",
    *(module.name for module in pkgutil.walk_packages(marginlab.core.__path__, "marginlab.core.")),
]


def test_docstring_examples_pass():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 10
    assert not any(result.failed for result in results)
