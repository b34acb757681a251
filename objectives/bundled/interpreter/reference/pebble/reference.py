"""The original tree-walker: the definition of the language, and the fallback of the compiler."""

import sys

from pebble.evaluator import Scope, run_block
from pebble.library import builtins
from pebble.parser import parse


def run(source: str) -> str:
    sys.setrecursionlimit(10_000)
    lines: list[str] = []
    run_block(parse(source), Scope(builtins(lines.append), None))
    return "".join(f"{line}\n" for line in lines)
