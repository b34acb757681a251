"""Questions put to a model about a task or a patch: what reviews and probes have in common."""
