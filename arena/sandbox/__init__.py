"""Isolation for entrants' code: one interface, several back ends."""
