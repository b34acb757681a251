"""This package makes priced tasks from a git history."""
