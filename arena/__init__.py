"""The engine: sandboxes, agents, models, the store and tournaments."""
