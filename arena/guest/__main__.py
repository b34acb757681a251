"""Starts a guest program: python -m arena.guest MODULE MEMORY_BYTES PROCESSES."""

import os
import sys
from importlib import import_module

from arena.guest import supervisor
from arena.guest.channel import Closed

del os.environ["PYTHONPATH"]  # the commands that it runs have no use for the guest's code
try:
    import_module(sys.argv[1]).main(*map(int, sys.argv[2:]))
except Closed:
    supervisor.kill_all()
    os._exit(0)
