"""Formats diagnostics for the command line, with each suggested fix written as options."""

from collections.abc import Mapping
from typing import Any

from marginlab.app.document.learner_settings import get_effective_value
from marginlab.core import Diagnostic, Learner
from marginlab.core.datasets.split import DataSplit
from marginlab.core.formatting import join_sentences
from marginlab.core.learners.kernel_learner import AUTO_PARAMS


def format_diagnostics(
    diagnostics: list[Diagnostic], learner: Learner, split: DataSplit, tuned_params: Mapping[str, Any] | None = None
) -> dict[str, str]:
    """Return the concatenated messages of `diagnostics`, keyed by severity ("warning" or "note").

    Each suggested fix includes `tuned_params`, because the fix was verified with those parameter values.
    """
    messages: dict[str, str] = {}
    for diagnostic in diagnostics:
        fix_text = ""
        if diagnostic.fix:
            params, auto_note = diagnostic.fix.settings, ""
            if params == AUTO_PARAMS:
                resolved_learner = learner.with_settings(**AUTO_PARAMS).for_data(
                    learner.task.get_training_inputs(split), split.training_weights
                )
                params = {name: get_effective_value(resolved_learner, name, None) for name in AUTO_PARAMS}
                auto_note = ", which the data chooses when neither is set"
            options_text = _format_options({**(tuned_params or {}), **params})
            fix_text = f"Try {'fit with ' if tuned_params else ''}{options_text}{auto_note}."
        messages[diagnostic.severity] = join_sentences(
            messages.get(diagnostic.severity, ""), diagnostic.message, fix_text
        )
    return messages


def _format_options(params: Mapping[str, Any]) -> str:
    def format_option(flag: str, value: Any) -> str:
        if isinstance(value, bool):
            return f"--{flag}" if value else f"--no-{flag}"
        return f"--{flag} {value:.7g}" if isinstance(value, float) else f"--{flag} {value}"

    return " ".join(format_option(name.replace("_", "-"), value) for name, value in params.items())
