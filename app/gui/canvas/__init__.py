"""The interactive plot widget and its gestures."""
