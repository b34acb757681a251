"""A command-line agent can reach its model only through this gateway."""
