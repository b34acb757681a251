"""Measures source files with lizard. `code_health` runs this in a capped worker process."""

import math
from collections.abc import Iterator

import lizard

COMPLEX = 10  # a function above this cyclomatic complexity counts towards erosion


def results(name_and_text: tuple[str, str]) -> Iterator[tuple[int, float, float]]:
    """Yields the file's number of source lines, the mass of its functions, and that of the complex ones."""
    file = lizard.analyze_file.analyze_source_code(*name_and_text)
    functions = ((each.cyclomatic_complexity, each.nloc) for each in file.function_list)
    masses = [(cc, cc * math.sqrt(lines)) for cc, lines in functions]
    yield file.nloc, sum(mass for _, mass in masses), sum(mass for cc, mass in masses if cc > COMPLEX)
