"""Each way to fail a task, graded for real, gets its cause. The exports agree, and say how they were made."""

from xml.etree import ElementTree

import polars as pl
import pytest

from tests.support.judges import PAYOUTS, PRICE, InProcess
from tests.support.model_server import calls, says, step
from tests.support.tasks import FIXED, freelance

CODE = {
    "did not build": "def add(:\n",
    "broke other tests": "def add(a, b):\n    return -2\n",
    "did not fix it": "def add(a, b):\n    return abs(a + b)\n",
    "paid": FIXED,
}
CAUSES = ["a limit", "a refusal", "broke other tests", "did not build", "did not fix it", "no change"]


def answer(request):
    cause = request["model"].replace("-", " ")
    if cause == "a limit":
        return calls("ls")
    if cause == "a refusal" and "tools" in request and "Negative" in str(request):
        return says(None, refusal="I can't help with that.")
    if cause not in CODE or step(request):
        return says("Done.")
    return calls(f"cat > calc.py <<'END'\n{CODE[cause]}END", *["pytest"] * (cause == "did not fix it"))


@pytest.mark.slow
def test_each_failure_has_its_cause(tmp_path, url, monkeypatch, server):
    freelance(tmp_path / "suite/sums")
    prizefight, server.answer = InProcess(tmp_path, url, monkeypatch), answer
    more = f'{PRICE}\ninstructions = "Follow {tmp_path}/style.md"'
    entrants = "".join(server.entrant(name.replace(" ", "-"), more) for name in [*CAUSES, "paid"])
    prizefight.configure(f"[limits]\nsteps = 3\n{entrants}{PAYOUTS}")
    assert "paid earns the most, but its lead is within noise." in prizefight("run").stdout
    rows = prizefight.json("losses", "--by", "task")
    assert [(row["entrant"].replace("-", " "), row["cause"]) for row in rows] == [(c, c) for c in CAUSES]
    assert [row["tested"] for row in rows] == [None, None, False, False, True, None]
    assert {row["lost_usd"] for row in prizefight.json("losses")} == {250}

    prizefight("export", "tables", "tables", "--format", "csv")
    prizefight("export", "charts", "charts")
    prizefight("report", "report.html")
    edits = pl.read_csv(tmp_path / "tables/edits.csv").filter(entrant="paid")
    assert edits.select("files_changed", "lines_added", "lines_removed").rows() == [(1, 1, 1)]
    assert "suite: 1 task" in (tmp_path / "tables/study.csv").read_text()
    assert "openai-compatible/paid" in (tmp_path / "report.html").read_text()
    for file in *tmp_path.glob("tables/*"), *tmp_path.glob("charts/*"), tmp_path / "report.html":
        assert str(tmp_path) not in file.read_text() and "127.0.0.1" not in file.read_text(), file
    assert "paid" in "".join(ElementTree.parse(next(tmp_path.glob("charts/*.svg"))).getroot().itertext())
