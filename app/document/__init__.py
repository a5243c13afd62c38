"""The immutable application state and its edits, slides and lessons, and the fits that a document requires."""
