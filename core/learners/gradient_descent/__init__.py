"""Gradient descent on a loss plus a penalty."""
