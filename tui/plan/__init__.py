"""Turns prizefight.toml into a plan, and carries the plan out."""
