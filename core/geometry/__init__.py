"""Plot planes and projections, and the contours of decision functions on them."""

from marginlab.core.jit import register_warm_up_module

register_warm_up_module("marginlab.core.geometry.warm_up")
