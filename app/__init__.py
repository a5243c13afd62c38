"""The application: the GUI, the command-line interface, file input and output, and the functions for notebooks."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from marginlab.app.notebook import explore_data, load_data, plot_model

__all__ = ["explore_data", "load_data", "plot_model"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import the function `name` on first use, because the command imports this package at every start."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("marginlab.app.notebook"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
