"""Exports plots, charts and slides as PNG, SVG, PDF and GIF files."""
