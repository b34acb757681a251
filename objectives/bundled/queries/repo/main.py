"""Reads tables and queries on standard input, and prints the answers."""

import json
import sys

from engine import answer

request = json.load(sys.stdin)
print(json.dumps(answer(request["tables"], request["queries"])))
