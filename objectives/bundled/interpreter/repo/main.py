"""Runs the Pebble script on standard input."""

import sys

from pebble import run

sys.stdout.write(run(sys.stdin.read()))
