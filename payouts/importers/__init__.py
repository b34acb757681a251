"""Translations of other benchmarks into suites."""
