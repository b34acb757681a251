"""Multi-round matches between entrants, and the ratings that come of them."""
