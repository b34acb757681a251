"""Polars tables that are derived from the store: costs, attempts, rounds, standings and code health."""
