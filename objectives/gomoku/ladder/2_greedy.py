"""Takes the most promising cell, with no search."""

from functools import partial

from search import choose

get_move = partial(choose, nodes=30, max_depth=1, width=1)
