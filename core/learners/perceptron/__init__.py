"""Rosenblatt's perceptron: its parameters, update rule, step descriptions and mistake bound."""
