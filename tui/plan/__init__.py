"""Turning prizefight.toml into a plan, and carrying the plan out."""
