"""Judge models: they score patches on a rubric, and name tests that ask for more than the brief does."""
