"""Bots that misbehave lose their own games, and bots as people write them just run."""

import re
from textwrap import indent

import pytest

from arena.files.tree import text_file
from arena.sandbox.shell import Shell
from objectives.battlesnake import battlesnake
from objectives.gomoku import gomoku

MISCHIEF = {
    "exits": ("sys.exit(0)", "exited with code 0"),
    "exits hard": ("os._exit(3)", "exited with code 3"),
    "crashes": ("os.kill(os.getpid(), 11)", "killed by signal 11"),
    "raises": ("1 / 0", "ZeroDivisionError"),
    "spins": ("while True: pass", "s of CPU"),
    "spins in a child": ("os.fork() and os.wait()\nwhile True: pass", "s of CPU"),
    "sleeps": ("time.sleep(100)", "slept or blocked"),
    "forks": ("for _ in range(80): os.fork() or time.sleep(100)", "BlockingIOError"),
    "floods its output": ("while True: print('x' * 10_000)", "s of CPU"),
    "floods its pipes": (
        "for n in range(3, 20):\n    with contextlib.suppress(OSError): os.write(n, b'x' * 50_000)",
        "not a reply",
    ),
    "eats memory": ("bytearray(2**31)", "MemoryError"),
    "returns junk": ("return object()", "which is not"),
    "returns a flood": ("return 'x' * 10**6", "not a reply"),
}


def bot(body, top=""):
    function = f"def move(*state):\n{indent(body, '    ')}\nget_move = move"
    return {"main.py": text_file(f"import contextlib, os, sys, time\n{top}\n{function}")}


def wrapped(objective, before, top=""):
    """The starter's bot, with something done before each move."""
    top = f"import starter\n{top}"
    body = f"{before}\nreturn (starter.get_move if len(state) == 2 else starter.move)(*state)"
    return {**objective.starter, "starter.py": objective.starter["main.py"], **bot(body, top)}


def pair(sandbox, codebase, objective=gomoku):
    return objective.play(sandbox, [codebase, objective.starter], [1])[0]


@pytest.mark.slow
@pytest.mark.parametrize("mischief", MISCHIEF)
def test_mischief_forfeits_only_its_own_games(sandbox, mischief):
    body, reason = MISCHIEF[mischief]
    for game in pair(sandbox, bot(body)):
        assert (game.winner, game.forfeits, game.faults[1]) == (1, [True, False], None)
        assert reason in game.faults[0]


@pytest.mark.parametrize("mischief", ["exits", "raises", "spins", "returns junk"])
def test_a_mischievous_snake_forfeits_too(sandbox, mischief):
    for game in pair(sandbox, bot(MISCHIEF[mischief][0]), battlesnake):
        assert (game.winner, game.forfeits, game.faults[1]) == (1, [True, False], None)


@pytest.mark.parametrize("reply", ["(-1, 0)", "(15, 0)", "(True, False)", "(0.0, 0.0)", "'00'", "(0, 0, 0)"])
def test_an_illegal_move_forfeits(sandbox, reply):
    assert [(game.winner, game.moves < 2) for game in pair(sandbox, bot(f"return {reply}"))] == [
        (1, True)
    ] * 2


def test_a_bot_that_keeps_ending_its_sandbox_loses(sandbox):
    body = "resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))\ntime.sleep(100)"
    assert [game.winner for game in pair(sandbox, bot(body, "import resource"))] == [1, 1]


def test_a_late_snake_repeats_its_move_and_plays_on(sandbox):
    late = "end = time.process_time() + 0.6 * (state[0]['turn'] == 1)\nwhile time.process_time() < end: pass"
    game = pair(sandbox, wrapped(battlesnake, late), battlesnake)[0]
    assert "over 0.5 s" in game.faults[0]
    assert game.record["turns"][0][0] == game.record["turns"][1][0]


def test_time_between_moves_is_charged(sandbox):
    # Two children each think for 0.7 s once the first move is made. The second move only waits for them.
    body = """
if children:
    os.wait(), os.wait()
for _ in range(0 if children else 2):
    children.append(os.fork())
    while not children[-1]:
        time.process_time() > 0.7 and os._exit(0)
return 0, len([cell for cell in state[0][0] if cell])"""
    game = pair(sandbox, bot(body, "children = []"))[0]
    assert (game.moves, game.faults[0]) == (2, "timed out: it used over 1 s of CPU")


def test_children_that_nobody_waits_for_are_charged(sandbox):
    # Each child stays under the limit. The kernel forgets its time when it ends, as SIGCHLD is ignored.
    body = """
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(5):
    if not os.fork():
        while time.process_time() < 0.5: pass
        os._exit(0)
    with contextlib.suppress(ChildProcessError): os.wait()"""
    assert pair(sandbox, bot(body, "import signal"))[0].faults[0] == "timed out: it used over 1 s of CPU"


def test_a_bot_sees_neither_its_rival_nor_the_host(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-key")
    look = (
        "found = glob.glob('/workspace/*') + glob.glob('/proc/[0-9]*') + glob.glob('/opt/prizefight/*/*')\n"
        f"raise ValueError(found, os.path.exists({str(tmp_path)!r}), 'PLANTED' in os.environ)"
    )
    fault = pair(sandbox, bot(look, "import glob"))[0].faults[0].rpartition("ValueError: ")[2]
    assert fault.endswith("False, False)")
    assert re.findall(r"/workspace/([\w.]+)", fault) == ["main.py"]
    assert len(re.findall(r"/proc/\d+", fault)) == 2
    assert set(re.findall(r"/opt/prizefight/([\w/]+)", fault)) == {"arena/guest", "objectives/kit"}


def test_printing_sibling_files_and_numpy_are_fine(sandbox):
    top = "import arena, numpy\nprint('loading')\nif __name__ == '__main__': sys.exit(1)"
    body = "print('+', end=''); print('x', file=sys.stderr)\n"
    body += "return numpy.argwhere(numpy.array(state[0]) == arena.FREE)[0]"
    games = pair(sandbox, {**bot(body, top), "arena.py": text_file("FREE = 0")})
    assert [game.faults for game in games] == [[None, None]] * 2


def test_nothing_lasts_from_one_game_to_the_next(sandbox):
    top = "assert not os.listdir('/dev/shm') and not os.path.exists('mark') and not hasattr(os, 'mark')"
    marker = wrapped(gomoku, "os.mark = open('mark', 'w'), open('/dev/shm/mark', 'w')", top)
    assert pair(sandbox, marker) == pair(sandbox, gomoku.starter)


def test_what_a_bot_sets_on_its_clock_does_not_last_either(sandbox):
    top = "import resource\nassert resource.getrlimit(resource.RLIMIT_NOFILE)[0] != 77"
    marker = wrapped(gomoku, "resource.prlimit(1, resource.RLIMIT_NOFILE, (77, 77))", top)
    assert pair(sandbox, marker) == pair(sandbox, gomoku.starter)


@pytest.mark.parametrize("objective", [gomoku, battlesnake])
def test_an_entrant_can_spar_and_read_a_game_in_its_sandbox(sandbox, objective):
    with Shell(sandbox, objective.edit_spec) as shell:
        shell.put(objective.starter, "/tmp/old")
        shell.put(wrapped(objective, "print('thinking'); 1 / 0"))
        report = shell.run("python spar.py /tmp/old --games 2; head -1 /tmp/spar-output.txt", 120).output
        shown = shell.run("python spar.py --show /tmp/spar-games.jsonl 2", 120).output
    assert "won 0, lost 2" in report
    assert "ZeroDivisionError" in report
    assert report.endswith("thinking\n")
    assert ". . . ." in shown
    assert "You were b and lost" in shown


def test_the_tuner_changes_only_the_weights(sandbox):
    with Shell(sandbox, gomoku.edit_spec) as shell:
        shell.put(gomoku.starter)
        shell.run(gomoku.scripts(1)["tuner"].command, 120)
        tuned = shell.get(2**20)
    changed = set(tuned["main.py"].data.splitlines()) - set(gomoku.starter["main.py"].data.splitlines())
    assert [line[:7] for line in changed] == [b"WEIGHTS"]
