"""This package defines a task, and reads a suite of tasks from its folder."""
