"""Rates a CSV file's first rows one by one, and prints the CPU seconds that this took: FILE ROWS"""

import csv
import sys
import time
from collections import defaultdict
from itertools import islice

import trueskill

ratings, started = defaultdict(trueskill.Rating), time.process_time()
with open(sys.argv[1], newline="") as file:
    for first, second, winner in islice(csv.reader(file), 1, 1 + int(sys.argv[2])):
        if winner == "model_b":
            first, second = second, first
        ratings[first], ratings[second] = trueskill.rate_1vs1(
            ratings[first], ratings[second], winner == "tie"
        )
print(time.process_time() - started)
