"""Lays out and paints the title, caption and side elements of a slide."""
