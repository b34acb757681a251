"""Reads a day on standard input, and prints its routes."""

import gc
import json
import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
gc.disable()

from planner import plan  # noqa: E402

print(json.dumps(plan(json.load(sys.stdin))), flush=True)
os._exit(0)
