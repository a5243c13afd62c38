"""Multiclass classification by reduction to binary problems."""
