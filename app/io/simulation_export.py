"""Export of a simulation's statistics as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from marginlab.app.io.csv_export import escape_cell


def encode_simulation_csv(report: dict[str, Any], labels: Sequence[str]) -> bytes:
    """Return the entries of `report`, a simulation's `to_dict()`, as CSV rows. `labels` has a name for each entry."""
    rows = []
    for label, report_entry in zip(labels, report["results"], strict=True):
        entry = dict(report_entry)
        standard_errors = {f"{name}_standard_error": error for name, error in entry.pop("standard_errors").items()}
        rows.append({"label": escape_cell(label)} | entry | standard_errors)
    csv_buffer = io.StringIO()
    writer = csv.DictWriter(csv_buffer, list(rows[-1]))  # Only the compared learners have a win rate.
    writer.writeheader()
    writer.writerows(rows)
    return csv_buffer.getvalue().encode("utf-8-sig")
