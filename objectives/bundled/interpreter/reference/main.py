"""Runs the Pebble script on standard input."""

import gc
import os
import sys

gc.disable()

from pebble import run  # noqa: E402

sys.stdout.write(run(sys.stdin.read()))
sys.stdout.flush()
os._exit(0)
