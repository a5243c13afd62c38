"""Slide pages, caption placeholders, grading and the lesson session."""
