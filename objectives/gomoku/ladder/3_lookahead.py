"""Looks at a few moves and their replies, and follows forcing moves."""

from functools import partial

from search import choose

get_move = partial(choose, nodes=200, max_depth=2, width=4)
