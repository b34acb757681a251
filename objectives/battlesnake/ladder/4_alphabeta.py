"""Searches four turns ahead for both snakes."""

from functools import partial

from search import choose

move = partial(choose, depth=4)
