"""Isolates entrants' code. There is one interface, with several back ends."""
