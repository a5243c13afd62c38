"""Documents large enough to be decoded in chunks."""

import json

import numpy as np
import pytest

from marginlab.app.document.document import Document
from marginlab.app.io.serialization import decode_project, encode_project
from marginlab.core.datasets.dataset import Dataset
from tests.support.reference_data import make_multiclass_blobs


@pytest.mark.parametrize("indent", [None, 1])
def test_chunked_decoding_preserves_all_rows(indent):
    X, codes = make_multiclass_blobs(20_000, 2)
    content = encode_project(Document.from_dataset(Dataset.from_arrays("Many", ("a", "b", "c"), X, "AB", codes)))
    content = json.dumps(json.loads(content), indent=indent).encode()
    assert np.array_equal(decode_project(content).data.X, X)
