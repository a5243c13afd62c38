"""Turning a document and its fits into a `ViewModel`: layers, linked views and reports. Nothing here imports Qt."""
