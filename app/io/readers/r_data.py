"""Reader for R's .rda, .RData and .rds files. The optional rdata package parses them without evaluating R code."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.io.readers.common import check_table_shape
from marginlab.app.io.readers.data_frames import convert_data_frame, convert_series
from marginlab.core.errors import Refusal


def is_r_data(content: bytes) -> bool:
    return re.match(rb"RD[XAB][23]\r?\n|X\n\x00\x00\x00[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n", content) is not None


def load_r_arrays(content: bytes) -> dict[str, NDArray[Any]]:
    try:
        from rdata.conversion import convert
        from rdata.parser import DEFAULT_ALTREP_MAP, parse_data
    except ImportError:
        raise Refusal(
            "This is an R data file, and reading it needs the optional package rdata."
            " Install it with: pip install rdata. Or save the data in R with write.csv."
        ) from None
    constructors = {
        name: partial(_expand_sequence, constructor) if name.startswith(b"compact_") else constructor
        for name, constructor in DEFAULT_ALTREP_MAP.items()
    }
    with warnings.catch_warnings(action="ignore"):  # rdata warns about each R class that it has no converter for.
        objects = convert(parse_data(content, altrep_constructor_dict=constructors), default_encoding="utf-8")
    return dict(_collect_arrays("data", objects))


def _expand_sequence(constructor: Callable[[Any], Any], state: Any) -> Any:
    """Return `constructor(state)`. Raise `Refusal` if the compact sequence in `state` exceeds the size limit."""
    check_table_shape(int(state.value[0]), 1)
    return constructor(state)


def _collect_arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield the data frames, matrices and vectors in `value`, including the members of named lists."""
    import pandas as pd

    if isinstance(value, dict):
        arrays: dict[str, NDArray[Any]] = {}
        for key, member in value.items():
            for member_name, array in _collect_arrays(str(key), member):
                arrays[
                    f"{key}${member_name}"
                    if member_name in arrays or member_name in value.keys() - {key}
                    else member_name
                ] = array
        yield from arrays.items()
    elif isinstance(value, pd.DataFrame):
        yield name, convert_data_frame(value)
    elif getattr(value, "ndim", 0) == 1:
        yield name, convert_series(pd.Series(value))
    elif getattr(value, "ndim", 0) == 2:
        is_masked = isinstance(value, np.ma.MaskedArray)
        yield name, value.astype(np.float64).filled(np.nan) if is_masked else np.asarray(value)
