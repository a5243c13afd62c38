"""Builds small documents from pasted text."""

from marginlab.app.document.document import Document
from marginlab.app.document.table_edits import paste_cells
from marginlab.core.arrays import create_empty_indices
from marginlab.core.datasets import create_blank_dataset

ISLR_9_3 = "3 4 R\n2 2 R\n4 4 R\n1 4 R\n2 1 B\n4 3 B\n4 1 B"


def create_pasted_document(text):
    return paste_cells(Document.from_dataset(create_blank_dataset()), create_empty_indices(), 0, text, 5)
