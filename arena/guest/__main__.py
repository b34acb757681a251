"""Starts a guest program: python -m arena.guest MODULE MEMORY_BYTES PROCESSES."""

import os
import sys
from importlib import import_module

from arena.guest.supervisor import supervise

del os.environ["PYTHONPATH"]  # the commands that the guest runs do not need its code
supervise(import_module(sys.argv[1]).main, int(sys.argv[2]), int(sys.argv[3]))
