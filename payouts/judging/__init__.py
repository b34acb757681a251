"""Everything that asks a model about a task or a patch: reviews, wide tests and the probe."""
