"""This package holds attempts, the engine that runs them, and the life cycle of a unit of work."""
