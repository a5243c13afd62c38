"""The state of a window and the objects that change it. This package contains no widgets."""
