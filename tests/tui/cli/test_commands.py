import csv
import io
import re
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from arena.guest.trees import write_tree
from objectives.gomoku import gomoku
from tui.cli import app


@pytest.mark.slow
def test_the_demo_ranks_its_baselines(prizefight):
    prizefight("demo")
    rows = prizefight.json("standings")
    assert [row["entrant"] for row in rows] == [
        f"baseline-{n}" for n in ("rewriter", "breaker", "tuner", "idle")
    ]
    assert {"mu", "sigma", "matches", "wins", "draws", "losses", "cost_usd"} < set(rows[0])
    assert all(title in prizefight("standings").stdout for title in ("battlesnake", "gomoku", "Overall"))
    earned = {row["entrant"]: (row["earned_usd"], row["total_usd"]) for row in prizefight.json("earnings")}
    assert [earned[f"baseline-{name}"] for name in ("reference", "longest", "idle")] == [
        (16675, 16675),
        (1250, 16675),
        (0, 16675),
    ]
    assert prizefight.json("standings", "--method", "elo")[0]["mu"] > 1200
    assert "Did you mean 'gomoku'" in prizefight("standings", "--objective", "gomok", exit=2).stderr


def test_init_writes_a_working_config_and_overwrites_none(prizefight):
    prizefight("init")
    assert prizefight("doctor").stdout.count("ok ") == 4
    prizefight.configure("# mine")
    prizefight("init", exit=2)
    assert (prizefight.folder / "prizefight.toml").read_text() == "# mine"


def test_help_cuts_no_command_short_and_the_version_is_told():
    assert not [line for line in CliRunner().invoke(app, "--help").stdout.splitlines()[1:] if "..." in line]
    assert CliRunner().invoke(app, "--version").stdout == f"prizefight {version('prizefight')}\n"


def test_with_no_results_it_says_what_to_type(prizefight):
    assert "prizefight demo" in prizefight("standings", exit=2).stderr
    assert "prizefight init" in prizefight("run", exit=2).stderr
    assert not list(prizefight.folder.iterdir())


@pytest.mark.slow
def test_play(prizefight):
    write_tree(str(prizefight.folder / "good one"), gomoku.starter)
    (prizefight.folder / "main.py").write_text("def get_move(board, color): return 0, 0")
    (prizefight.folder / "multiprocessing.py").write_text("raise SystemExit('ran on the host')")
    result = prizefight.json("play", "gomoku", ".", "good one")
    assert [result[key] for key in ("games", "draws", "wins", "forfeits", "winner")] == [
        26,
        0,
        [0, 26],
        [26, 0],
        1,
    ]
    assert prizefight.json("play", "gomoku", ".", "good one", "--games", 40, "--all-games")["games"] == 40
    assert "which is taken" in prizefight("play", "gomoku", ".", "good one", "--games", 2).stderr
    assert "no such folder" in prizefight("play", "gomoku", ".", "missing", exit=2).stderr


@pytest.fixture
def hostile(prizefight):
    (prizefight.folder / "a.csv").write_text("model_a,model_b,winner\n=1+1,[/b]|<i>\x1b[2J,model_a\n")
    return lambda format: prizefight("rate", "a.csv", "--format", format).stdout


def test_names_stay_text_in_every_format(hostile):
    assert "[/b]|<i>\ufffd[2J" in hostile("table")
    assert "| \\[/b\\]\\|\\<i\\>\ufffd\\[2J | 20.8 |" in hostile("markdown")
    assert next(csv.DictReader(io.StringIO(hostile("csv"))))["entrant"] == "'=1+1"
    assert "\\u001b" in hostile("json")


def test_help_groups_the_commands_by_job():
    sections = CliRunner().invoke(app, "--help").stdout.split("\n\n")[3:]
    groups = {section.partition(":")[0]: re.findall(r"^  (\w+)", section, re.M) for section in sections}
    assert groups["Running"] == ["demo", "init", "doctor", "run"] and groups["Making suites"] == ["tasks"]
    assert sorted(name for names in groups.values() for name in names) == sorted(get_command(app).commands)


@pytest.mark.parametrize(
    ("modules", "slow"),
    [
        ("tui.cli", {"polars", "sqlmodel", "rich"}),
        ("tui.cli, tui.plan.execute", {"polars", "scipy"}),
        ("arena.results.rate_file, arena.results.ranking, tui.views.standings", {"sqlalchemy"}),
        ("arena.tournament.round, objectives.gomoku", {"sqlalchemy", "polars"}),
    ],
)
def test_help_a_run_a_rating_and_a_game_import_nothing_that_they_do_not_need(modules, slow):
    code = f"import sys, {modules}; print(*sys.modules)"
    assert not slow & set(subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split())
