"""Searches several steps ahead for both sides, and plans how to fill its room."""

from functools import partial

from search import choose

get_move = partial(choose, depth=3, fill_depth=4)
