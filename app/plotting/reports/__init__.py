"""Fit and evaluation results as tables, cards and charts."""
