"""What each change to a config or a task costs, and what `run` says about it."""

import shutil

import pytest

from arena.errors import UserError
from payouts.tasks.suite import BUNDLED
from tests.support.judges import PAYOUTS, PRICE, SOLVED, InProcess, asked, fees, judge, marks, writes
from tests.support.model_server import calls, fails, says, step
from tests.support.tasks import freelance, manager, write
from tui.results import open_results

pytestmark = pytest.mark.slow

FIX = "sed -i s/abs// calc.py"
GOMOKU = '[tournament]\nobjectives = ["gomoku"]\nmatches = 1\ngames = 2\n'


@pytest.fixture
def prizefight(tmp_path, url, monkeypatch, server):
    server.script(calls(FIX))
    freelance(tmp_path / "suite/sums")
    command = InProcess(tmp_path, url, monkeypatch)
    command.configure(server.entrant("a", PRICE) + PAYOUTS)
    return command


def change(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def earned(prizefight, *options):
    return {row["entrant"]: row["earned_usd"] for row in prizefight.json("earnings", *options)}


@pytest.mark.parametrize(
    ("name", "old", "new", "pay"),
    [
        ("task.toml", "250", "99", 99),
        ("task.toml", "price_usd", 'scope = "calc.py"\ntest = "python -m pytest"\nprice_usd', 250),
        ("solution.patch", "+    return a + b", "+    return b + a", 250),
        ("hidden/tests/test_signs.py", "-2)", "-2)\n        assert 'abs' not in add.__code__.co_names", 250),
    ],
)
def test_a_change_of_grading_calls_no_model(prizefight, server, name, old, new, pay):
    prizefight("run", "--name", "first")
    change(prizefight.folder / "suite/sums" / name, old, new)
    assert prizefight.json("run", "--dry-run")[0]["attempts"] == 0
    assert "only graded, with no model call: 1" in prizefight("run").stderr
    assert (earned(prizefight), earned(prizefight, "--run", "first")) == ({"a": pay}, {"a": 250})
    assert len(server.requests) == 2
    assert prizefight.json("earnings")[0]["cost_usd"] == prizefight.json("scorecard")[0]["cost_usd"] == 0.004


@pytest.mark.parametrize(
    ("name", "old", "new", "why"),
    [
        ("suite/sums/brief.md", "wrongly", "badly", "the brief of sums changed"),
        ("suite/sums/repo/pyproject.toml", "\n", "\n\n", "the repository of sums changed"),
        ("prizefight.toml", "price", "params = { top_p = 0.5 }\nprice", "the params of a changed"),
        ("prizefight.toml", "[payouts]", "[limits]\nsteps = 9\n[payouts]", "`limits.steps` changed"),
        (
            "prizefight.toml",
            "/v1",
            "/v1?a=1",
            'the base_url of a changed (to keep its work, add formerly = "a")',
        ),
        ("prizefight.toml", 'name = "a"', 'name = "b"', 'stop now and add formerly = "a"'),
    ],
)
def test_a_change_of_what_is_given_is_announced(prizefight, server, name, old, new, why):
    prizefight("run")
    change(prizefight.folder / name, old, new)
    assert why in prizefight("run", "--dry-run").stderr and len(server.requests) == 2
    assert why in prizefight("run").stderr and len(server.requests) == 4


def test_a_new_answer_regrades_a_choice_and_a_baseline_chooses_again(prizefight, server, tmp_path):
    task = manager(tmp_path / "choices/pick")
    server.script(says("Choice: A"))
    baseline = '[[entrants]]\nname = "r"\nbaseline = "reference"\n'
    prizefight.configure(server.entrant("a") + baseline + PAYOUTS.replace('suite"', 'choices"'))
    prizefight("run")
    choice = prizefight.json("verdicts", "--entrant", "a")[0]["choice"]
    for answer in (path.stem for path in task.glob("proposals/*.md")):
        (task / "task.toml").write_text(f'kind = "manager"\nprice_usd = 5\nanswer = "{answer}"')
        prizefight("run")
        assert earned(prizefight) == {"r": 5, "a": 5 * (answer == choice)}
    assert len(server.requests) == 1


def test_grading_again_keeps_the_earlier_verdict_and_the_review(prizefight, server, tmp_path):
    task = fees(tmp_path / "fees/late")
    server.answer = lambda request: writes(request, SOLVED) if "tools" in request else marks(request, 4)
    config = server.entrant("gemma", PRICE) + judge(server, "qwen") + PAYOUTS.replace('suite"', 'fees"')
    prizefight.configure(config)
    prizefight("run")
    prizefight("run", "--regrade")
    change(task / "task.toml", "400", "10")
    prizefight("run"), prizefight("run")
    assert [row["graded"] for row in prizefight.json("runs")] == [1, 1, 1]
    for run in ("run-1", "run-2", "run-3"):
        assert [row["score"] for row in prizefight.json("reviews", "--run", run)] == [4]
    assert (len(server.requests), len(asked(server, "qwen"))) == (3, 1)
    assert "left out: 2" in prizefight("earnings").stderr


def test_milestones_are_kept_up_to_the_first_whose_brief_changed(prizefight, server, tmp_path):
    shutil.copytree(BUNDLED["checkpoints"], tmp_path / "long")
    server.answer = lambda request: says("Done.") if step(request) else calls("echo 1 >> notes.txt")
    tasks = 'tasks = ["*/2-*"]\n'
    prizefight.configure(server.entrant("a") + PAYOUTS.replace('suite"', 'long"') + tasks)
    prizefight("run")
    change(next(tmp_path.glob("long/*/milestones/1-*/task.toml")), "price_usd = ", "price_usd = 1")
    prizefight("run")
    assert len(server.requests) == 4
    change(next(tmp_path.glob("long/*/milestones/2-*/brief.md")), " the ", " a ")
    assert prizefight.json("run", "--dry-run")[0]["attempts"] == 1


def test_an_entrant_keeps_its_work_across_names_and_addresses(prizefight, server):
    rival = '[[entrants]]\nname = "m"\nbaseline = "idle"\n'
    rest = f"{rival}{GOMOKU}rounds = 1\n{PAYOUTS}"
    prizefight.configure(server.entrant("a") + rest)
    prizefight("run")
    count, config = len(server.requests), prizefight.folder / "prizefight.toml"
    for old, new in [
        ('name = "a"', 'name = "z"\nformerly = "a"'),
        ("/v1", "/v1?moved=1"),
        ('formerly = "a"', ""),
        ('name = "z"', 'name = "b"\nformerly = "z"'),
    ]:
        change(config, old, new)
        prizefight("run")
    assert (len(server.requests), earned(prizefight)) == (count, {"b": 250, "m": 0})
    assert {row["entrant"] for row in prizefight.json("standings")} == {"b", "m"}
    assert len(prizefight.json("runs")) == 1


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('formerly = "typo"', "no stored entrant is called 'typo'. Name a"),
        ('formerly = "a"\ntools = false', "also differs in its tools"),
        ('formerly = "a"\n[[entrants]]\nname = "a"\nMODEL', "would share the work"),
    ],
)
def test_a_wrong_formerly_is_refused_before_it_costs(prizefight, server, more, message):
    prizefight("run")
    entrant = server.entrant("a").partition('"a"\n')[2]
    prizefight.configure(f'[[entrants]]\nname = "b"\n{entrant}{more.replace("MODEL", entrant)}\n{PAYOUTS}')
    with pytest.raises(UserError, match=message):
        prizefight("run")


@pytest.mark.parametrize("format", ["", 'format = "find_best"\nmax_matches = 1\n'])
def test_rounds_can_be_raised_and_lowered(prizefight, server, format):
    server.script(calls("echo 1 >> NOTES.md"))
    for rounds, stored in ((2, 2), (3, 3), (1, 3), (2, 3), (4, 4)):
        rival = '[[entrants]]\nname = "m"\nbaseline = "idle"\n'
        prizefight.configure(f"{server.entrant('a', PRICE)}{rival}{GOMOKU}{format}rounds = {rounds}\n")
        prizefight("run")
        assert len(server.requests) == 2 * stored
        (card,) = [row for row in prizefight.json("scorecard") if row["entrant"] == "a"]
        (row,) = [row for row in prizefight.json("standings", "--earlier") if row["entrant"] == "a"]
        assert (card["attempts"], row["matches"], row["cost_usd"]) == (
            rounds,
            1,
            pytest.approx(0.004 * rounds),
        )
        assert max(row["round"] for row in prizefight.json("health")) == rounds
    assert max(row["round"] for row in prizefight.json("health", "--run", "run-2")) == 3
    assert [row["cost_usd"] for row in prizefight.json("runs")] == [0.008, 0.012, 0.004, 0.016]


def test_a_larger_sample_extends_a_smaller_one(prizefight, server, tmp_path):
    for number in range(9):
        manager(tmp_path / f"choices/pick-{number}")
    server.script(says("Choice: A"))
    for keys, made in (
        ("sample = 2", 2),
        ("sample = 5", 5),
        ("sample = 99", 9),
        ('tasks = ["pick-[12]", "pick-5"]', 9),
    ):
        prizefight.configure(server.entrant("a") + PAYOUTS.replace('suite"', 'choices"') + keys)
        printed = prizefight("run").stderr
        assert len(server.requests) == made
    assert "only 3 chosen tasks of its 9" in printed
    assert {row["task"] for row in prizefight.json("verdicts")} == {"pick-1", "pick-2", "pick-5"}
    change(tmp_path / "prizefight.toml", "pick-5", "pik-5")
    with pytest.raises(UserError, match=r"payouts\.tasks: no task matches 'pik-5'. Did you mean 'pick-5'"):
        prizefight("run")


def test_a_variant_gets_its_own_material_and_none_of_it_is_its_work(prizefight, server, tmp_path):
    write(
        tmp_path,
        {"ours.md": "Keep signs.", "skills/a/SKILL.md": "Add.", "brief.j2": "For {{ price }}: {{ brief }}"},
    )
    write(tmp_path, {"system.j2": "You have {{ limits.steps }} steps."})
    files = '{ "AGENTS.md" = "ours.md", "pyproject.toml" = "ours.md", ".skills" = "skills" }'
    own = f'instructions = "Be brief."\nfiles = {files}\nlimits = {{ steps = 7 }}\n'
    own += 'prompts = { system = "system.j2" }'
    server.script(calls(f"cat AGENTS.md .skills/a/*; git status --short; echo more >> AGENTS.md; {FIX}"))
    shared = '[prompts]\nfreelance = "brief.j2"\n[limits]\nminutes = 3\n'
    prizefight.configure(server.entrant("plain") + server.entrant("guided", own) + shared + PAYOUTS)
    prizefight("run")
    system, brief, _, output = [r for r in server.requests if r["model"] == "guided"][-1]["messages"]
    assert system["content"] == "You have 7 steps.\n\nBe brief.\n"
    assert brief["content"].startswith("For $250.00: # Sums") and output["content"].startswith(
        "Keep signs.Add.\n["
    )
    prizefight("export", "patches", "out.jsonl", "--entrant", "guided")
    assert (tmp_path / "out.jsonl").read_text().count("diff --git") == 1
    table = prizefight("entrants").stdout
    assert "minutes = 3.0, nudges = 1, steps = 7" in table and "Be brief." in table and "Params" not in table
    prizefight("report", "report.html")
    assert "Be brief." in (tmp_path / "report.html").read_text()
    (tmp_path / "ours.md").write_bytes(b"\xef\xbb\xbfKeep signs.")
    assert [row["attempts"] for row in prizefight.json("run", "--dry-run")] == [0, 0]
    (tmp_path / "ours.md").write_text("Drop signs.")
    assert "the files of guided changed: 1" in prizefight("run", "--dry-run").stderr


@pytest.mark.parametrize(
    ("keys", "template", "message"),
    [
        ('files = { "../up" = "t.md" }', "", "not a path inside the workspace"),
        ('files = { "a.md" = "absent.md" }', "", "absent.md: No such file"),
        ('files = { "a" = "t.md", "a/b" = "t.md" }', "", "both a file and a folder"),
        ('prompts = { freelancer = "t.md" }', "", "Did you mean 'freelance'"),
        (
            'prompts = { freelance = "t.md" }',
            "{{ brief }} {{ prize }}",
            "no variable prize. Use brief, price",
        ),
        ('prompts = { freelance = "t.md" }', "Do it.", "leaves out `brief`"),
        ('prompts = { system = "t.md" }', "\n{% if %}", "t.md:2: not a valid Jinja"),
        ('prompts = { system = "t.md" }', "{{ limits.stepz }}", "prompts.system: the template failed"),
        ("limits = { step = 3 }", "", "Did you mean 'steps'"),
    ],
)
def test_a_bad_variant_is_refused_before_it_costs(prizefight, server, keys, template, message):
    write(prizefight.folder, {"t.md": template})
    prizefight.configure(server.entrant("a", keys) + PAYOUTS)
    with pytest.raises(UserError, match=message):
        prizefight("run")
    assert server.requests == []


def test_a_name_is_for_one_run(prizefight, server, url):
    prizefight("run", "--name", "one")
    change(prizefight.folder / "suite/sums/brief.md", "wrongly", "badly")
    for arguments, message in (
        (("run", "--name", "one"), "Choose a new name"),
        (("run", "--fresh"), "add --name"),
        (("earnings", "--run", "onee"), "Did you mean 'one'"),
    ):
        with pytest.raises(UserError, match=message):
            prizefight(*arguments)
    assert (len(server.requests), earned(prizefight)) == (2, {"a": 250})
    if not url:
        assert open_results(".prizefight", run="one").jobs()["passed"].to_list() == [True]


def test_the_forecast_leads_with_what_the_pilot_cost(prizefight, server, tmp_path):
    for number in range(30):
        manager(tmp_path / f"choices/pick-{number}")
    server.answer = lambda request: says("Choice: A", usage=(1000 + 100 * len(server.requests), 0))
    config = server.entrant("a", PRICE) + PAYOUTS.replace('suite"', 'choices"')
    prizefight.configure(f"{config}sample = 5")
    assert "There is no estimate for a" in prizefight("run", "--dry-run").stderr
    prizefight("run", "--workers", 1)
    prizefight.configure(config)
    (row,) = prizefight.json("run", "--dry-run")
    assert row["low_usd"] < row["expected_usd"] == pytest.approx(25 * 0.013) and row["high_usd"] < 0.4
    assert prizefight("run", "--dry-run").stderr.startswith("Expect to spend $0.33 ($0.28 to $0.38), in ")
    change(tmp_path / "prizefight.toml", "input = 10,", "input = 100,")
    assert prizefight.json("run", "--dry-run")[0]["expected_usd"] == pytest.approx(25 * 0.13)
    change(tmp_path / "prizefight.toml", "[payouts]", "[limits]\nsteps = 99\n[payouts]")
    assert "some had other settings" in prizefight("run", "--dry-run").stderr


def test_formerly_keeps_the_work_after_a_run_at_the_new_address_was_stopped(prizefight, server):
    prizefight("run")
    change(config := prizefight.folder / "prizefight.toml", "/v1", "/v1?moved=1")
    server.answer = lambda request: fails(402)
    prizefight("run", exit=1)
    change(config, 'name = "a"', 'name = "a"\nformerly = "a"')
    assert prizefight.json("run", "--dry-run")[0]["attempts"] == 0


def test_a_fresh_runs_attempts_can_be_graded_again(prizefight, server):
    prizefight("run", "--name", "night", "--fresh")
    change(prizefight.folder / "suite/sums/task.toml", "250", "9")
    with pytest.raises(UserError, match="add --from night"):
        prizefight("run", "--name", "night", "--dry-run")
    prizefight("run", "--from", "night")
    assert (earned(prizefight), len(server.requests)) == ({"a": 9}, 2)
