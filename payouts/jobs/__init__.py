"""This package plans, runs and resumes jobs. A job is one entrant's attempt at one task, with a verdict."""
