"""Polars tables that are derived from the store: earnings, verdicts, findings and reviews."""
