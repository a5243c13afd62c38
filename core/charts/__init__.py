"""Descriptions of plots and charts as plain data, independent of any drawing library."""
