"""Reads tables and queries on standard input, and prints the answers."""

import gc
import os
import sys

gc.disable()
bytes(24 << 20)  # freeing a big block makes malloc keep its memory from now on
text = sys.stdin.buffer.read()
try:
    from fast.core import run

    out = run(text)
except Exception:  # anything the columnar engine does not cover goes to the general one
    import json

    from engine import answer

    request = json.loads(text)
    out = json.dumps(answer(request["tables"], request["queries"]))
sys.stdout.buffer.write(out.encode())
sys.stdout.buffer.flush()
os._exit(0)
