import polars as pl

from payouts.results.earnings import dated_after


def test_two_versions_of_a_task_count_as_one_in_the_note():
    rows = [("new", "a", "2025-06-01"), ("new", "b", "2025-06-01"), ("old", "c", "2020-01-01")]
    stored = pl.DataFrame(rows, ["task", "task_id", "date"], orient="row")
    stored = stored.with_columns(suite=pl.lit("suite"), current=True, price_nanos=10**9)
    kept, notes = dated_after(stored, "2025-01-01")
    assert kept["task_id"].to_list() == ["a", "b"]
    assert notes == ["Only tasks dated after 2025-01-01 count: 1 of 2."]
