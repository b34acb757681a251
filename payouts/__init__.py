"""Priced tasks, their grading, and earnings."""
