"""Lays out and paints scenes and slides, for the screen and for every export format."""

from marginlab.core.jit import register_warm_up_module

register_warm_up_module("marginlab.app.rendering.warm_up")
