"""Benchmarks that time marginlab and baseline libraries in the same run."""
