"""Reads a day on standard input, and prints its routes."""

import json
import sys

from planner import plan

print(json.dumps(plan(json.load(sys.stdin))))
