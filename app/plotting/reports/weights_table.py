"""The table of all weights of a linear model: a row for each feature, and a last row for the intercept."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.core.formatting import format_feature_name, to_subscript
from marginlab.core.models import Model

INTERCEPT_NAME = "(intercept b)"


def has_weights(model: Model | None) -> bool:
    return model is not None and model.binary_models[0].is_linear


def build_weight_columns(model: Model, feature_names: Sequence[str]) -> list[tuple[str, NDArray[Any]]]:
    """Return the (title, values) columns of the weights of `model`, with one weight column per binary classifier."""
    first_member = model.binary_models[0]
    term_names = _format_term_names(first_member.problem.preprocessor.get_feature_symbols(), feature_names)
    columns: list[tuple[str, NDArray[Any]]] = [("Feature", np.array([*term_names, INTERCEPT_NAME], object))]
    weights = [np.append(member.w, member.b) for member in model.binary_models]
    if not model.as_binary:
        return columns + list(zip(model.get_member_titles(), weights, strict=True))
    columns.append(("Weight", weights[0]))
    if not first_member.problem.is_standardized:
        return [*columns, ("Magnitude", np.abs(weights[0]))]
    # Only standardized weights are comparable between features of different units.
    scaled_weights = np.roll(first_member.augmented_weights, -1)
    return [*columns, ("Standardized weight", scaled_weights), ("Standardized magnitude", np.abs(scaled_weights))]


def _format_term_names(symbols: Sequence[str], feature_names: Sequence[str]) -> list[str]:
    """Return `symbols` with each variable, such as x₂, replaced by the name of its feature."""
    name_by_symbol = {f"x{to_subscript(index)}": name for index, name in enumerate(feature_names, 1)}
    if all(format_feature_name(name) == symbol for symbol, name in name_by_symbol.items()):
        return list(symbols)

    def format_factor(match: re.Match[str]) -> str:
        name = name_by_symbol.get(match[1], match[1])
        return (name if name.isidentifier() else f"({name})") + ("·" if match[2] else "")

    return [name_by_symbol.get(symbol) or re.sub("(x[₀-₉]+)(?=(x?))", format_factor, symbol) for symbol in symbols]
