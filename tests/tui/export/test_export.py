import csv
import json
import subprocess
from dataclasses import replace

import polars as pl
import pytest
import trueskill
from polars.testing import assert_frame_equal

from arena.entrant import Entrant
from arena.errors import UserError
from arena.files.tree import EXECUTABLE, LINK, File
from arena.results.atif import to_atif
from arena.store.tables import ChargeRow
from arena.tournament.stored_matches import enter_matches
from tests.support.tasks import manager
from tests.tui.stock import MARKUP, entrant
from tui.export.files import VIEWS, export_tables, export_transcript, export_transcripts
from tui.export.repository import export_match, find_match
from tui.results import Results, open_results
from tui.views.attempts import list_attempts


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True).stdout


def test_parquet_files_are_the_notebooks_frames(stock, reading, url):
    stock.tournament()
    stock.payouts()
    assert "model-labelled" in reading("export", "tables", "out").stderr
    results, folder = open_results(None if url else stock.store.folder), reading.folder / "out"
    frames = {view.name: frame for view in VIEWS if (frame := view.read(results, raw=True)[0]).height}
    assert {file.stem for file in folder.glob("*.parquet")} == frames.keys() >= {"standings", "earnings"}
    for name, frame in frames.items():
        assert_frame_equal(pl.read_parquet(folder / f"{name}.parquet"), frame)
    assert "1 of 5 matches are unfinished" in (folder / "notes.txt").read_text()


def test_the_frames_agree_with_the_standings(stock):
    stock.tournament()
    results = Results(stock.store)
    table, record = results.standings().table.sort("entrant"), ["wins", "draws", "losses"]
    summed = results.head_to_head().group_by("entrant").agg(pl.sum(*record)).sort("entrant")
    assert_frame_equal(summed, table.select("entrant", *record))
    costs = results.rounds().group_by("entrant").agg(pl.sum("cost_usd")).sort("entrant")
    assert_frame_equal(costs, table.select("entrant", "cost_usd"))


def test_an_unpriced_call_makes_a_cost_unknown_and_not_zero(stock):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    stock.finish(match, 0, usd=None)
    assert Results(stock.store).rounds()["cost_usd"].to_list() == [None, None]


def test_history_follows_the_order_in_which_matches_ended(stock):
    first, second = stock.schedule(("ada", "bob"), ("ada", "bob"), rounds=1)
    stock.finish(second, 1)
    stock.finish(first, 0)
    model = trueskill.TrueSkill(tau=0, draw_probability=0)
    bob, ada = trueskill.rate_1vs1(model.create_rating(), model.create_rating(), env=model)
    later, _ = trueskill.rate_1vs1(ada, bob, env=model)
    history = Results(stock.store).rating_history().filter(entrant="ada")
    assert history["mu"].to_list() == pytest.approx([ada.mu, later.mu])


def test_no_csv_cell_is_a_formula_or_an_escape_sequence(stock, tmp_path):
    stock.hostile()
    names, _ = export_tables(Results(stock.store), tmp_path / "out", "csv")
    assert len(names) == 23
    for name in names:
        with (tmp_path / "out" / f"{name}.csv").open(newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert any(MARKUP in cell for cell in cells), name
        assert not any(cell.startswith("=") or "\x1b" in cell for cell in cells)


def test_a_match_becomes_a_branch_an_entrant_and_a_commit_a_round(stock, reading, monkeypatch):
    match = stock.tournament()[2]
    monkeypatch.setenv("GIT_DIR", str(reading.folder / "another"))
    reading("export", "match", match.id[:10], "out")
    monkeypatch.delenv("GIT_DIR")
    git(reading.folder, "clone", "--branch=cy", "out", "clone")
    log = git(clone := reading.folder / "clone", "log", "--format=%s").decode().splitlines()
    assert log == ["Round 2: lost", "Round 1: lost, 0 of 4 games", "The starter"]
    assert (clone / "main.py").read_text().startswith("SIDE = 1\nROUND = 2")
    assert git(clone, "show", "origin/bob~:main.py").startswith(b"SIDE = 0\nROUND = 1")
    assert git(clone, "show", "origin/starter:main.py") == match.objective.starter["main.py"].data
    assert not (reading.folder / "another").exists()


def test_hostile_paths_and_names_give_a_sound_repository(stock, tmp_path):
    names = ["Starter", "HEAD", "--upload-pack=x", "a..b.lock", "模型", "<>", MARKUP, "a b"]
    refused = [
        "../up",
        "/etc/x",
        ".git/hooks/x",
        "a/.GIT./c",
        "GIT~1/c",
        ".g\u200cit/c",
        "a\\.git\\c",
        ".gitmodules",
    ]
    kept = {
        'a"b\nM 100644 :1 c': File(b"\nreset refs/heads/x\n"),
        "\udc80": File(b""),
        ".gitignore": File(b"*"),
    }
    kept |= {"run": File(b"#!", EXECUTABLE), "link": File(b"../outside", LINK)}
    [match] = stock.schedule(names, rounds=1)
    stock.finish(match, 0, files=kept | dict.fromkeys(refused, File(b"x")))
    branches, left_out = export_match(Results(stock.store), match.id, out := tmp_path / "out")
    assert left_out == set(refused)
    git(out, "fsck", "--strict")
    assert len({ref.lower() for ref in git(out, "for-each-ref", "--format=%(refname)").split()}) == 9
    for branch in branches:
        entries = git(out, "ls-tree", "-rz", branch).decode(errors="surrogateescape").split("\0")[:-1]
        modes = {entry.partition("\t")[2]: int(entry[:6], 8) for entry in entries}
        assert modes == {path: file.mode for path, file in {**match.objective.starter, **kept}.items()}


def test_a_branch_keeps_its_entrants_letters_and_is_nobody_elses(stock, tmp_path):
    names = ["a b", "a-b", "模型", "नमस्ते", "Straße é", "STRASSE-É", "模" * 80, "模" * 79]
    [match] = stock.schedule(names, rounds=1)
    stock.finish(match, 0)
    branches, _ = export_match(Results(stock.store), match.id, out := tmp_path / "out")
    assert branches[:6] == ["a-b-2", "a-b", "模型", "नमस्ते", "Straße-é-2", "STRASSE-É"]
    assert branches[6:] == ["模" * 66, "模" * 66 + "-2"]
    assert [git(out, "log", "-1", "--format=%cn", branch).decode().strip() for branch in branches] == names


def test_a_round_is_told_from_its_finished_attempt_though_another_began_later(stock):
    [match] = stock.schedule(("ada", "bob"), rounds=1)
    stock.finish(match, 0)
    stock.attempt(f"{match.id}-1-0", match.entrants[0], usd=9, stop=None, match_id=match.id, round=1)
    assert Results(stock.store).rounds().select("stop", "cost_usd").rows() == [("done", 0.25)] * 2


def test_exports_replace_nothing_and_leave_nothing_half_done(stock, tmp_path, monkeypatch):
    match, results = stock.tournament()[0], Results(stock.store)
    with pytest.raises(UserError, match="exists already"):
        export_tables(results, stock.store.folder, "csv")
    with pytest.raises(UserError, match="exists already"):
        export_match(results, match.id, stock.store.folder)
    with pytest.raises(UserError, match="5 matches have"):
        find_match(results, "")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="git is not installed"):
        export_match(results, match.id, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == [".prizefight"]


def test_an_attempt_is_found_in_the_list_and_written_as_atif(stock, reading):
    stock.tournament()
    stock.payouts()
    listed = {row["work"]: row["attempt_id"] for row in reading.json("export", "transcript", "--entrant=bob")}
    assert {"gomoku #3 v cy, round 2", "fix-rounding"} < set(listed)
    reading("export", "transcript", listed["fix-rounding"], "out.json")
    written = json.loads((reading.folder / "out.json").read_text())
    assert written == to_atif(stock.store, listed["fix-rounding"]) and written["agent"]["name"] == "bob"
    assert "--force" in reading("export", "transcript", 1, "out.json", exit=2).stderr


def test_every_transcript_is_written_with_an_index_and_hostile_text_stays_text(stock, tmp_path):
    stock.hostile()
    out = tmp_path / "out"
    assert export_transcripts(Results(stock.store), out, MARKUP) == 4
    index = pl.read_csv(out / "index.csv")
    assert set(index["entrant"]) == {f"'{MARKUP}"} and len(list(out.iterdir())) == 5
    for attempt_id in index["attempt_id"]:
        text = (out / f"{attempt_id}.json").read_text()
        assert text.isascii() and "\x1b" not in text and json.loads(text)["agent"]["name"] == MARKUP


def test_a_wrong_attempt_or_entrant_gets_a_cure(stock, tmp_path):
    with pytest.raises(UserError, match="No attempt has begun"):
        export_transcripts(Results(stock.store), tmp_path / "out")
    stock.payouts()
    with pytest.raises(UserError, match="lists them"):
        export_transcript(Results(stock.store), 10**30, tmp_path / "out.json")
    with pytest.raises(UserError, match="Did you mean 'ada'"):
        list_attempts(Results(stock.store), "Ada")


def test_opening_a_folder_with_no_results_makes_nothing(tmp_path):
    with pytest.raises(UserError, match=r"no results\.db"):
        open_results(tmp_path / "typo")
    assert not any(tmp_path.iterdir())


def test_outside_work_under_an_entrants_name_is_kept_apart_everywhere(stock, reading, tmp_path):
    stock.tournament(), stock.payouts()
    manager(tmp_path / "suite/cache")
    (tmp_path / "work").write_text('{"task_id": "cache", "choice": "a"}')
    assert "cache: It picked proposal a" in reading("grade", "suite", "work", "--as", "ada").stderr
    results, own = Results(stock.store), f"ada@{entrant('ada').id[:6]}"
    assert set(results.jobs()["entrant"]) == set(results.earnings().table["entrant"]) > {own, "bob"}
    assert own in reading("compare", "ada", "bob", exit=2).stderr
    assert [row["scoreboard"] for row in reading.json("compare", own, "bob")] == ["rating", "dollars"]


def test_an_interrupted_attempts_money_is_all_accounted_for(stock):
    job = stock.job("ada", "fix-rounding", 250, True, cost=0.5)
    killed = stock.attempt(job, entrant("ada"), usd=8, stop=None)  # with a call in flight
    with stock.store.session() as session:
        session.add(ChargeRow(attempt_id=killed, nanos=2 * 10**9, basis="reported"))
        session.add(ChargeRow(attempt_id=killed, nanos=4 * 10**9, basis="failed"))
    results = Results(stock.store)
    assert results.attempts().select("steps", "cost_usd", "lost_usd", "reserved_usd").rows() == [
        (2, 0.5, 0, 0),
        (None, 2, 4, 8),
    ]
    assert results.scorecard().select("attempts", "cost_usd", "lost_usd").rows() == [(1, 0.5, 4)]


def test_a_matchs_sides_are_named_as_in_the_standings(stock):
    [old] = stock.schedule(("ada", "bob"), rounds=1)
    stock.finish(old, 0)
    enter_matches(
        stock.store, [replace(old, entrants=(Entrant(name="ada", baseline="tuner"), entrant("bob")))]
    )
    results, label = Results(stock.store, earlier=True), f"ada@{entrant('ada').id[:6]}"
    assert results.rounds(old.id)["entrant"].to_list() == [label, "bob"]
    assert Results(stock.store).rounds(old.id)["entrant"].to_list() == ["ada", "bob"]
