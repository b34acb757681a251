"""The things that work on an assignment: models in a shell loop, and baselines."""
