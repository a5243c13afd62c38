"""Computes the positions of subplots, axes, legends, labels and notes."""
