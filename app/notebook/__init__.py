"""The functions for notebooks and scripts, which `marginlab.app` exports."""

from marginlab.app.notebook.datasets import load_data
from marginlab.app.notebook.exploration import explore_data
from marginlab.app.notebook.plots import plot_model

__all__ = ["explore_data", "load_data", "plot_model"]
