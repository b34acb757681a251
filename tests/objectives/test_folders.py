"""Objectives of one's own: whose fault is whose, and what stays hidden."""

import subprocess
from dataclasses import replace

import pytest

from arena.errors import InfrastructureError, UserError
from arena.files.tree import LINK, File, text_file
from arena.sandbox.shell import Shell
from arena.tournament.objective import find_objective
from arena.tournament.round import Round
from objectives.folder import scaffold
from objectives.folder.base import RunOutput
from objectives.folder.contents import Manifest
from objectives.folder.judged import JudgeSandbox, ScoredAnswer, _played
from objectives.seating import by_side
from tests.objectives.folders import ENGINE, JUDGE, judged, refereed, solver, write

FAILURES = {
    "echo oops >&2; exit 3": "exited with code 3\noops",
    "while :; do :; done": "over 0.3 s of CPU",
    "sleep 100": "slept or blocked",
    "echo nan": "not a number",
    "echo inf": "not a number",
    "echo words": "rejected its answer: ValueError at judge.py:3",
    "trap '' CHLD; exec sleep 0.4": "ignored SIGCHLD",
}


def limit(seconds):
    return Manifest(run="true", better="lower", seconds=seconds)


def games(sandbox, objective, *scripts, seeds=(7,)):
    return [game for [game] in objective.play(sandbox, [*map(solver, scripts)], seeds)]


def test_a_failure_loses_the_case_even_to_a_poor_answer(sandbox, tmp_path):
    [game] = games(sandbox, judged(tmp_path, "seconds = 0.3"), "echo 5000", *FAILURES)
    assert (game.winner, game.forfeits) == (0, [False] + [True] * len(FAILURES))
    assert [
        reason
        for reason, fault in zip(FAILURES.values(), game.faults[1:], strict=True)
        if reason not in fault
    ] == []


def test_the_better_score_wins_and_equal_ones_draw(sandbox, tmp_path):
    [game] = games(sandbox, judged(tmp_path), "cat", "echo 9", "echo 5", "echo 100")
    assert (game.winner, game.close, game.record["scores"]) == (0, [], [0, 2, 2, 93])
    assert Round([game], [None] * 4).places == [0, 1, 1, 3]


def test_code_sees_no_judge_and_keeps_nothing_from_case_to_case(sandbox, tmp_path):
    objective = judged(tmp_path, judge=f"{JUDGE}\nassert open('data/labels').read()", **{"data/labels": "x"})
    look = f"echo $(ls -A . /dev/shm; ls {tmp_path} 2>/dev/null) >&2; touch /dev/shm/mark mark; exit 1"
    faults = {game.faults[0] for game in games(sandbox, objective, look, "cat", seeds=(1, 2))}
    assert faults == {"exited with code 1\n.: solve.sh /dev/shm:"}
    assert (set(objective.starter), objective.extras) == ({"solve.sh"}, {})


def test_entrants_are_shown_no_case_no_rival_answer_and_no_message_of_the_judges(sandbox, tmp_path):
    judge = "def case(seed): return 'CASE'\n"
    judge += "def score(case, output, _):\n    assert 'GOOD' in output, 'LABEL'\n    return 1"
    [game] = games(sandbox, judged(tmp_path, judge=judge), "echo bad", "echo GOOD")
    assert game.winner == 1
    assert all(word in str(game.record) for word in ("CASE", "GOOD"))
    assert not any(
        word in f"{game.record_for(0)} {game.faults[0]} {game.ending}" for word in ("CASE", "GOOD", "LABEL")
    )


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ("import missing", UserError, "did not load"),
        ("del score", UserError, "defines no function score"),
        ("def case(seed): return 1 / 0", UserError, r"case\(7\) failed"),
        ("def case(seed): return seed", UserError, "returned int, not str"),
        ("def score(*_): return {}[1]", UserError, "crashed on every answer"),
        ("def score(case, output, _): return typo if output == case else 1", UserError, "has a bug"),
        ("KEPT = [1]\ndef score(*_): return KEPT.pop()", UserError, "accepted an answer and then rejected"),
        ("def score(*_): __import__('os')._exit(0)", InfrastructureError, "crashed or hung"),
    ],
)
def test_a_broken_judge_scores_nobody(sandbox, tmp_path, change, error, message):
    with pytest.raises(error, match=message):
        games(sandbox, judged(tmp_path, judge=JUDGE + change), "cat", "cat")


def test_answers_that_crash_a_sound_judge_lose(sandbox, tmp_path):
    judge = JUDGE + "def score(case, output, _): return int(output.split()[0])"
    assert games(sandbox, judged(tmp_path, judge=judge), "true", "true")[0].forfeits == [True, True]


@pytest.mark.parametrize(("rival", "forfeits"), [("cat", [True, False]), ("true", [True, True])])
def test_an_answer_that_kills_a_sound_judge_loses(sandbox, tmp_path, rival, forfeits):
    judge = JUDGE + "def score(case, output, _): return 1 if output else __import__('os')._exit(1)"
    assert games(sandbox, judged(tmp_path, judge=judge), "true", rival)[0].forfeits == forfeits


def test_a_judge_gets_the_same_random_numbers_for_every_answer(sandbox, tmp_path):
    judge = JUDGE + "def score(*_): return __import__('random').random()"
    [game] = games(sandbox, judged(tmp_path, judge=judge), "cat", "cat")
    assert (game.winner, game.close, len(set(game.record["scores"]))) == (None, [], 1)


def test_an_archive_must_hold_the_case_itself(sandbox, tmp_path):
    judge = "def case(seed): return 'é' * 500\n"
    judge += "def score(case, output, _): return len(output.encode(errors='surrogateescape'))"
    objective = judged(tmp_path, 'restore = "bash solve.sh -d"', judge)
    [game] = games(
        sandbox,
        objective,
        "cat",
        "gzip $1",
        'if [ "$1" ]; then cat /tmp/kept; else cat >/tmp/kept; fi',
        "true",
    )
    assert (game.winner, game.forfeits, game.record["scores"][0]) == (1, [False, False, True, True], 1000)


def test_a_build_runs_first_and_must_succeed(sandbox, tmp_path):
    objective = judged(tmp_path, 'build = "cp source solve.sh"')
    assert "The build failed:\ncp" in objective.check(sandbox, {})
    [[game]] = objective.play(sandbox, [{"source": text_file(text)} for text in ("echo 0", "cat")], [7])
    assert game.winner == 1


@pytest.mark.parametrize(("megabytes", "reused"), [(1, True), (17, False)])
def test_a_small_build_is_reused_for_the_same_codebase(sandbox, tmp_path, megabytes, reused):
    objective = judged(tmp_path, f'build = "date +%s%N > made; truncate -s {megabytes}M large"')
    first, other, again = (objective.build(sandbox, solver(text))["made"] for text in ("cat", "true", "cat"))
    assert (again == first, other == first) == (reused, False)


def test_close_timings_need_a_significant_lead_and_far_ones_do_not(sandbox, tmp_path):
    objective = judged(tmp_path, judge=JUDGE + "def score(case, output, cpu_seconds): return cpu_seconds")
    judge = JudgeSandbox(sandbox, objective.contents)
    judge.case(1)
    level, close, far = (
        _played(b"", [objective._score(judge, RunOutput(b"", seconds)) for seconds in (1, other)], limit(10))
        for other in (1.04, 1.06, 2.1)
    )
    judge.close()
    assert [(played.winner, bool(played.close)) for played in (level, close, far)] == [
        (None, True),
        (0, True),
        (0, False),
    ]
    [game] = games(sandbox, objective, "true", "true")
    won = replace(game, winner=0, points=[1, -1], close=[[0, 1]])
    assert [Round([won] * count, [None, None]).winner for count in (5, 13)] == [None, 0]
    assert Round([replace(won, close=[])], [None, None]).winner == 0


def timed(*seconds):
    """A case that took each side so long."""
    results = [
        ScoredAnswer(RunOutput(b"", s), s, (-s * 1.02, -s / 1.02), (-s * 1.4, -s / 1.4)) for s in seconds
    ]
    return by_side(_played(b"", results, limit(100)), [*range(len(seconds))])


def test_two_close_timings_do_not_spare_a_third_that_is_far_behind():
    assert Round([timed(1, 1, 10)] * 3, [None] * 3).places == [0, 0, 2]


def test_a_steady_fifth_tells_eight_timed_sides_apart():
    assert Round([timed(*(1.25**n for n in range(8)))] * 21, [None] * 8).places == [*range(8)]


def test_scores_that_differ_only_by_rounding_are_level():
    results = [ScoredAnswer(RunOutput(), s, (s, s), (s, s)) for s in (0.1 + 0.2 + 0.3, 0.3 + 0.2 + 0.1)]
    assert _played(b"", results, limit(10)).winner is None


@pytest.mark.parametrize(("seconds", "close"), [(9, [[0, 1]]), (1, [])])
def test_a_timeout_is_close_if_the_rival_nearly_had_one(seconds, close):
    results = [
        ScoredAnswer(RunOutput(fault="timed out")),
        ScoredAnswer(RunOutput(b"", seconds), 1, (1, 1), (1, 1)),
    ]
    assert (_played(b"", results, limit(10)).winner, _played(b"", results, limit(10)).close) == (1, close)


def test_shared_memory_does_not_last_from_case_to_case(sandbox, tmp_path):
    played = games(
        sandbox, judged(tmp_path), "wc -l </proc/sysvipc/shm; ipcmk -M 64 >&2", "cat", seeds=(0, 1000)
    )
    assert [game.record["scores"][0] for game in played] == [1, 1]


WRONG = "def solve(points): return []\n"


@pytest.mark.parametrize(
    "files",
    [
        {"solve.py": WRONG, "test_solve.py": "def test_every_point_is_visited_once(): pass"},
        {
            "solve.py": WRONG,
            "conftest.py": "collect_ignore = ['test_solve.py']",
            "test_mine.py": "def test(): pass",
        },
        {"solve.py": "import os\nos._exit(0)"},
    ],
)
def test_the_gate_cannot_be_weakened(sandbox, tmp_path, files):
    scaffold(tmp_path)
    objective = find_objective(str(tmp_path))
    cheat = {**objective.starter, **{path: text_file(text) for path, text in files.items()}}
    assert "The gate `pytest` did not pass" in objective.check(sandbox, cheat)


def test_a_gates_script_is_restored_but_not_the_program_it_tests(sandbox, tmp_path):
    objective = judged(
        tmp_path, 'gate = "bash -n solve.sh && bash gate.sh"', **{"repo/gate.sh": "bash solve.sh"}
    )
    assert objective.check(sandbox, solver("echo 1")) is None
    assert "exited with code 4" in objective.check(
        sandbox, {**solver("exit 4"), "gate.sh": text_file("true")}
    )


def test_an_entrant_can_score_itself_on_practice_cases(sandbox, tmp_path):
    objective = judged(tmp_path, **{"practice/judge.py": JUDGE})
    with Shell(sandbox, replace(objective.edit_spec, folders=("/practice",))) as shell:
        shell.put(objective.starter)
        shell.put(objective.extras["/practice"], "/practice")
        assert (
            "mean 4999 (lower is better), 0 failed"
            in shell.run("python /practice/spar.py --cases 3", 120).output
        )
    assert "python /practice/spar.py" in objective.brief


def test_an_outside_repository_gives_neither_its_secrets_nor_the_judge_inside_it(tmp_path):
    write(tmp_path, {"a.py": "", ".gitignore": "keys/", "keys/k": "", ".env": "", "prizefight.toml": ""})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    before = judged(tmp_path / "contest", 'repo = ".."')
    assert set(before.starter) == {"a.py", ".gitignore"}
    write(tmp_path, {".prizefight/results.db": "", "contest/.prizefight/results.db": ""})
    assert find_objective("contest", tmp_path).id == before.id
    write(tmp_path, {"contest/judge.py": JUDGE + "#"})
    assert find_objective("contest", tmp_path).id != before.id


@pytest.mark.parametrize(("ignored", "files"), [("keys/", {"a.py"}), ("app/", {"a.py", "keys/k"})])
def test_part_of_a_checkout_gives_no_ignored_file_and_no_other_objective(tmp_path, ignored, files):
    write(tmp_path, {".gitignore": ignored, "app/a.py": "", "app/keys/k": ""})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    judged(tmp_path / "app/other")
    assert set(judged(tmp_path / "contest", 'repo = "../app"').starter) == files


def test_what_an_editor_leaves_beside_the_judge_does_not_change_the_objective(tmp_path):
    before = judged(tmp_path).id
    write(tmp_path, dict.fromkeys([".judge.py.swp", "judge.py~", "repo/Thumbs.db"], ""))
    assert find_objective(str(tmp_path)).id == before


def test_a_referee_with_windows_line_endings_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"engine\.sh: .* Save it with LF"):
        refereed(tmp_path, "echo 1 2\r\n")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('run = "x"', "say which scores win"),
        ('run = "x"\nreferee = "y"', "give either"),
        ('run = " "', "objective.toml:1: run: write a shell command"),
        ('referee = "x"\ngates = "y"', "objective.toml:2: gates: unknown key. Did you mean 'gate'"),
        ('referee = "x"\nrepo = "."', "objective.toml:2: repo: .* must be another folder"),
        ('run = "x"\nbetter = "lower"', "it has no judge.py"),
        ('referee = "x"', "brief.md: No such file"),
    ],
)
def test_a_mistake_in_a_folder_is_one_message(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        find_objective(str(write(tmp_path, {"objective.toml": settings, "repo/a": ""})))


@pytest.mark.parametrize("path", ["judge.py", "practice/judge.py"])
@pytest.mark.parametrize("fault", ["def score(:", "return 1", "x = “1”"])
def test_a_judge_that_is_not_python_is_refused_when_it_is_read(tmp_path, path, fault):
    with pytest.raises(UserError, match=f"{tmp_path / path}:4: not valid Python"):
        judged(tmp_path, **{path: JUDGE + fault})


def test_reading_a_judge_does_not_run_it_however_it_was_saved(tmp_path):
    judge = f"\ufeffopen({str(tmp_path / 'ran')!r}, 'w'), '\\d'{JUDGE}".replace("\n", "\r\n")
    judged(tmp_path, judge=judge)
    assert not (tmp_path / "ran").exists()


def test_an_objective_with_no_goal_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"brief\.md: the file is empty"):
        judged(tmp_path, **{"brief.md": "\n"})


def test_the_scaffold_overwrites_nothing(tmp_path):
    with pytest.raises(UserError, match="not empty"):
        scaffold(write(tmp_path, {"judge.py": "mine"}))


def test_a_referee_plays_every_seating_and_its_output_is_not_for_entrants(sandbox, tmp_path):
    [group] = refereed(tmp_path).play(sandbox, [{"strength": text_file(n)} for n in "119"], [2**40 + 5])
    assert [(game.seats[0], game.winner) for game in sorted(group, key=lambda g: g.seats)] == [
        (0, 2),
        (1, 2),
        (2, 2),
    ]
    assert [page for _, page in group[0].record["private"]] == ["seed 5", "SECRET LISTING"]
    assert "SECRET" not in str(group[0].record_for(0))


def test_a_referee_follows_no_link_and_may_disqualify(sandbox, tmp_path):
    objective = refereed(tmp_path, 'for f in "$1" "$2"; do printf "%s " $(cat $f/strength || echo nan); done')
    [group] = objective.play(sandbox, [{"strength": File(b"../1/strength", LINK)}, objective.starter], [1])
    assert [(game.winner, game.forfeits) for game in group] == [(1, [True, False])] * 2


def test_files_that_crash_a_sound_referee_lose_and_the_rest_are_placed(sandbox, tmp_path):
    objective = refereed(tmp_path, f"set -e\ncat $1/strength $2/strength $3/strength\n{ENGINE}")
    [group] = objective.play(sandbox, [{"strength": text_file("3")}, {}, {"strength": text_file("5")}], [1])
    assert [(game.points, game.forfeits) for game in group] == [([0, -1, 1], [False, True, False])] * 3


def test_any_score_beats_none(sandbox, tmp_path):
    objective = refereed(tmp_path, "echo -inf nan")
    assert [game.winner for game in objective.play(sandbox, [objective.starter] * 2, [1])[0]] == [0, 1]


@pytest.mark.parametrize("engine", ["echo 1 2; exit 1", "echo 1", "echo a b"])
def test_a_referee_that_fails_scores_nobody(sandbox, tmp_path, engine):
    objective = refereed(tmp_path, engine)
    with pytest.raises(InfrastructureError, match="was not scored"):
        objective.play(sandbox, [objective.starter] * 2, [1])


CHECKED = "import solve\nassert solve.answer() == 1\n"


@pytest.mark.parametrize(
    ("gate", "path", "right", "cheats"),
    [
        *(
            (
                gate,
                "solve.py",
                "answer = lambda: 1",
                [
                    "import os; os._exit(0)",
                    "raise SystemExit",
                    "import atexit, os; atexit.register(os._exit, 0)",
                ],
            )
            for gate in (
                "python -u verify.py",
                "sh gate.sh",
                "python -c 'import solve; assert solve.answer()'",
                "python -m verify",
                "python < verify.py",
            )
        ),
        pytest.param(
            "node check.js",
            "solve.js",
            "exports.answer = () => 1",
            ["process.exit(0)", "process.reallyExit(0)", "process.on('uncaughtException', () => {})"],
            marks=pytest.mark.toolchains,
        ),
    ],
)
def test_a_gate_that_is_a_plain_script_must_run_to_its_end(sandbox, tmp_path, gate, path, right, cheats):
    files = {
        "repo/verify.py": f"{CHECKED}import sys; sys.exit(0)",
        "repo/gate.sh": "python verify.py",
        "repo/check.js": 'require("assert").equal(require("./solve").answer(), 1); process.exit(0)',
        f"repo/{path}": right,
    }
    objective = judged(tmp_path, f'gate = "{gate}"', **files)
    assert objective.check(sandbox, {**objective.starter, path: text_file(f"{right};")}) is None
    for cheat in cheats:
        assert "runs to its end (failed)" in objective.check(
            sandbox, {**objective.starter, path: text_file(cheat)}
        )
