"""Starts a guest program: python -m arena.sandbox.guest MODULE MEMORY_BYTES PROCESSES."""

import os
import sys
from importlib import import_module

from arena.sandbox.guest import warden
from arena.sandbox.guest.channel import Closed

del os.environ["PYTHONPATH"]  # the commands that it runs have no use for the guest's code
try:
    import_module(sys.argv[1]).main(*map(int, sys.argv[2:]))
except Closed:
    warden.kill_all()
    os._exit(0)
