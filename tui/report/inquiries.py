"""The report's part on reviews, probes and wide tests. It holds no quote or reason, as those repeat code."""

from typing import Any

from payouts.probe.overlap import MEMORISED
from tui.inquiries import CONTAMINATION_COLUMNS, PROBE_COLUMNS, WIDE_COLUMNS, WORDS, review_columns
from tui.results import Results


def inquiries(results: Results) -> dict[str, Any]:
    return {
        "words": WORDS,
        "reviews": results.reviews(),
        "review_columns": review_columns,
        "splits": {by: results.reviews(by).table for by in ("criterion", "judge", "patch")},
        "contamination": results.contamination(),
        "contamination_columns": CONTAMINATION_COLUMNS,
        "memorised": results.probes().filter(outcome=MEMORISED),
        "probe_columns": PROBE_COLUMNS,
        "wide": results.wide_tests(),
        "wide_columns": WIDE_COLUMNS,
    }
