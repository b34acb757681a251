"""Searches as deep as its budget of positions allows."""

from functools import partial

from search import choose

get_move = partial(choose, nodes=3500, max_depth=10, width=7)
