"""Reads tables and queries on standard input, and prints the answers."""

import gc
import os
import sys

gc.disable()
sys.dont_write_bytecode = True  # no file lasts to the next run

bytes(1 << 24)  # once a large block is freed, malloc keeps its memory instead of mapping it afresh

from engine.jsonio import load, write_list  # noqa: E402

from engine import answers  # noqa: E402

request = load(sys.stdin.buffer.read().decode())
write_list(answers(request["tables"], request["queries"]), sys.stdout)
sys.stdout.flush()
os._exit(0)  # skips freeing every object
