"""Reads tables and queries on standard input, and prints the answers.

The native engine hands over to this when it meets its limits, with the number of answers that it has printed.
"""

import json
import sys

from engine import answer

done = int(sys.argv[1]) if sys.argv[1:] else 0
request = json.load(sys.stdin)
text = json.dumps(answer(request["tables"], request["queries"][done:]))
print("," + text[1:] if done else text)
