"""Tick positions and labels at round numbers along an axis."""

import math

from marginlab.core.charts.marks import Axis
from marginlab.core.formatting import format_number

_MAX_LABEL_LENGTH = 6


def compute_ticks(axis: Axis, low: float, high: float, max_count: float) -> tuple[list[tuple[float, str]], str]:
    """Return approximately `max_count` or fewer (position, label) pairs from `low` to `high`, and the axis title.

    A common offset or power of ten moves into the title, to keep the labels short.

    >>> compute_ticks(Axis("time"), 1.7e9, 1.7e9 + 25, 3)
    ([(1700000000.0, '0'), (1700000010.0, '10'), (1700000020.0, '20')], 'time − 1.7e9')
    """
    if axis.ticks is not None:
        return list(axis.ticks[:: max(1, math.ceil(len(axis.ticks) / max(max_count, 1)))]), axis.title
    min_step = max((high - low) / max(max_count, 2), axis.min_tick_step)
    step_exponent = math.floor(math.log10(min_step))
    step = next(factor * 10.0**step_exponent for factor in (1, 2, 5, 10) if factor * 10.0**step_exponent >= min_step)
    positions = [tick_index * step for tick_index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    step_exponent, title = math.floor(math.log10(step) + 1e-9), axis.title

    def format_labels(offset: float, exponent: int) -> list[str]:
        decimal_count = max(0, exponent - step_exponent)
        return [
            f"{round((position - offset) / 10.0**exponent, decimal_count) + 0.0:.{decimal_count}f}".replace("-", "−")
            for position in positions
        ]

    offset, exponent = 0.0, 0
    if max(map(len, format_labels(0.0, 0)), default=0) > _MAX_LABEL_LENGTH:
        if max(abs(low), abs(high)) > 1000 * step:
            offset = round(low / 10.0 ** (step_exponent + 2)) * 10.0 ** (step_exponent + 2)
            title = f"{title} {'−' if offset > 0 else '+'} {_format_offset(abs(offset))}"
        if max(map(len, format_labels(offset, 0))) > _MAX_LABEL_LENGTH:
            exponent, title = step_exponent, f"{title}, in units of {format_number(10.0**step_exponent)}"
    return list(zip(positions, format_labels(offset, exponent), strict=True)), title


def _format_offset(value: float) -> str:
    if value < 1e6:
        return format_number(value, 15)
    mantissa, exponent = f"{value:.14e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"
