import json
import sys

from engine import execute

if __name__ == "__main__":
    request = json.load(sys.stdin)
    print(json.dumps([execute(request["tables"], query) for query in request["queries"]]))
