"""The only way from a command-line agent to its model."""
