"""The subprocess that decodes a MATLAB file from stdin.

It writes consecutive .npy arrays to stdout: the variable names, the notes, and then each variable.
With exit status REFUSAL_STATUS, stdout is an error message instead.
"""

import io
import math
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginlab.app.io.readers.data_frames import convert_data_frame, convert_series, unwrap_scalar
from marginlab.core.errors import Refusal
from marginlab.core.validation import MAX_CELLS

REFUSAL_STATUS = 65
_MISSING_PACKAGE_NOTE = (
    "The file's MATLAB objects (string, categorical, table) were skipped: they need the optional package mat-io."
    " Install it with: pip install mat-io. Or convert them in MATLAB, with cellstr or writetable."
)


def decode_variables(content: bytes) -> tuple[dict[str, NDArray[Any]], list[str]]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import varmats_from_mat

    arrays, has_objects, cell_count = {}, False, 0
    input_stream: Any = io.BytesIO(content)  # SciPy accepts a stream, but its type stubs do not.
    variables: list[tuple[str, Any]] = varmats_from_mat(input_stream)
    for name, stream in variables:
        # SciPy names an object "None", and whosmat raises on it. The unnamed variable holds the objects' data.
        if name in ("None", ""):
            has_objects |= name == "None"
            continue
        [(_, shape, matlab_class)] = whosmat(stream)
        has_objects |= matlab_class == "opaque"
        if matlab_class in ("struct", "object", "function", "opaque"):
            continue
        if (cell_count := cell_count + math.prod(shape)) > MAX_CELLS:
            raise Refusal(
                f"The arrays have more than {MAX_CELLS:,} cells, which is the limit, or the file is damaged."
                " Try fewer rows or columns."
            )
        value: Any = loadmat(stream)[name]
        if not isinstance(value, np.ndarray):  # A sparse matrix.
            value.check_format()
            value = value.toarray()
        arrays[name] = _convert_cell_array(value) if value.dtype.hasobject else value
    if not has_objects:
        return arrays, []
    if find_spec("matio") is None:
        return arrays, [_MISSING_PACKAGE_NOTE]
    try:
        return _decode_objects(content) | arrays, []
    except Exception as error:  # An unsupported object must not make the plain matrices unreadable.
        return arrays, [f"The file's MATLAB objects were skipped, because they could not be decoded: {error}."]


def _convert_cell_array(cells: NDArray[Any]) -> NDArray[Any]:
    return np.array([str(unwrap_scalar(cell)) for cell in cells.flat], str).reshape(cells.shape)


def _decode_objects(content: bytes) -> dict[str, NDArray[Any]]:
    import pandas as pd
    from matio import load_from_mat

    with tempfile.TemporaryDirectory() as directory:  # load_from_mat only accepts a path.
        (path := Path(directory) / "input.mat").write_bytes(content)
        variables = load_from_mat(str(path))
    arrays = {}
    for name, value in variables.items():
        if isinstance(value, pd.DataFrame):
            arrays[name] = convert_data_frame(value)
        elif isinstance(value, pd.Categorical):
            arrays[name] = convert_series(value)
        elif isinstance(value, np.ndarray) and value.dtype.kind == "T":  # StringDType
            arrays[name] = np.array(value.tolist(), str)
    return arrays


def main() -> int:
    try:
        arrays, notes = decode_variables(sys.stdin.buffer.read())
        output_buffer = io.BytesIO()
        for array in (np.array(list(arrays), str), np.array(notes, str), *arrays.values()):
            np.save(output_buffer, array, allow_pickle=False)
    except Exception as error:  # Corrupt input can raise any exception in SciPy.
        message = str(error) if isinstance(error, Refusal) else f"The MATLAB file is damaged: {error}."
        sys.stdout.buffer.write(message.encode(errors="replace"))
        return REFUSAL_STATUS
    sys.stdout.buffer.write(output_buffer.getbuffer())
    return 0


if __name__ == "__main__":
    sys.exit(main())
