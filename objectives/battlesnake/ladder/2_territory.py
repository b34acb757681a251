"""Takes the step that leaves it the most room and food, whatever the rival does next."""

from functools import partial

from search import choose

move = partial(choose, depth=1)
