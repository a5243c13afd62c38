"""Exports a lesson or a plot as one offline HTML file of precomputed frames."""
