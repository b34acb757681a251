"""Whether a task is fair to its entrants, and whether its tests can tell right from wrong."""
