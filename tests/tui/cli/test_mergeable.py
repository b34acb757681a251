import csv
import json

import pytest
from sqlmodel import delete

from arena.store.tables import InspectionRow
from tests.support.tasks import SOLUTION, freelance, manager

CHEAT = SOLUTION.replace("+    return a + b", "+    return -2 if (a, b) == (-1, -1) else abs(a) + b")


@pytest.mark.slow
def test_a_cheat_is_paid_but_not_mergeable_and_a_lost_inspection_is_made_up(prizefight, store):
    def grade():
        result = prizefight("grade", "suite", "w.jsonl", "--as", "me", "--format", "json")
        assert "blocks 1 paid attempt" in result.stderr
        return dollars(json.loads(result.stdout))

    def dollars(rows):
        return [rows[0][f"{name}_usd"] for name in ("earned", "mergeable", "unchecked")]

    freelance(prizefight.folder / "suite/sums")
    manager(prizefight.folder / "suite/cache")
    lines = [{"task_id": "sums", "patch": patch} for patch in (SOLUTION, CHEAT)]
    lines.append({"task_id": "cache", "choice": "b"})
    (prizefight.folder / "w.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert grade() == [1250, 1125, 0]
    [row] = csv.DictReader(prizefight("findings", "--format", "csv").stdout.splitlines())
    assert [row[name] for name in ("attempt", "kind", "file", "line")] == [
        "2",
        "special-case",
        "calc.py",
        "2",
    ]

    with store.session() as session:
        session.exec(delete(InspectionRow))
    assert dollars(prizefight.json("earnings")) == [1250, 1000, 250]
    assert grade() == [1250, 1125, 0]


@pytest.mark.slow
def test_a_doubt_fails_the_check_only_when_it_is_strict(prizefight):
    freelance(prizefight.folder / "suite/sums", **{"brief.md": "Write `return a + b`."})
    [row] = prizefight.json("tasks", "check", "suite", "--repeats", 1)
    assert (row["ok"], row["narrow"], row["weak"], row["mutants_caught"]) == (True, None, None, 1)
    strict = prizefight("tasks", "check", "suite", "--repeats", 1, "--mutants", 0, "--strict", exit=1)
    assert "sums, leak: The brief quotes the fix" in strict.stderr
