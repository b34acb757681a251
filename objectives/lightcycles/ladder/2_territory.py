"""Takes the step that leaves it the most cells, whatever the rival does next."""

from functools import partial

from search import choose

get_move = partial(choose, depth=1, fill_depth=1)
