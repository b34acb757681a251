"""Reads deliveries as CSV, and prints the minutes of those that have none."""

import csv
import sys

from model import fit

if __name__ == "__main__":
    rows = list(csv.DictReader(sys.stdin))
    predict = fit([row for row in rows if row["minutes"]])
    for row in rows:
        if not row["minutes"]:
            print(predict(row))
