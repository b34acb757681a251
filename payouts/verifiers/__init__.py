"""Gradings by a benchmark's own script, in a fresh container of the task's image."""
