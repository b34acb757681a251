"""This package turns other benchmarks into suites."""
