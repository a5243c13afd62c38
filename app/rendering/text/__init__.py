"""Measures, wraps and paints text, including LaTeX formulas."""
