"""Conversion of command-line options to a document, and of a document back to options for the GUI."""
