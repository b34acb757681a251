"""Searches two steps ahead for both sides."""

from functools import partial

from search import choose

get_move = partial(choose, depth=2, fill_depth=2)
