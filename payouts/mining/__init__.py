"""Priced tasks from a git history."""
