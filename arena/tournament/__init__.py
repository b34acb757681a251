"""This package plays matches of many rounds between entrants, and decides which matches to play."""
