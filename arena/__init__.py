"""This package is the engine. It holds the sandboxes, agents, models, the store and tournaments."""
