"""What is counted from rounds and transcripts, with no model."""

import pytest

from arena.files.tree import text_file
from arena.results.edits import ran_tests_last
from arena.results.study import public
from arena.results.trends import trends_by_entrant, trends_by_round
from arena.transcript import Call, Reply
from tests.tui.stock import Stock
from tui.results import Results


def test_comebacks_streaks_and_files_are_counted(store):
    stock = Stock(store)
    [match] = stock.schedule(("ada", "bob"), rounds=5)
    for number, winner in enumerate([1, 1, 0, 0], start=1):
        stock.play(match, number, winner, files={f"try{n}.txt": text_file("x\n") for n in range(number)})
    stock.play(match, 5, invalid=[None, "SyntaxError"], files={"try0.txt": text_file("x\n")})
    trends = Results(store).trends()
    fields = "won", "won_after_loss", "after_loss", "comebacks", "matches_behind", "longest_streak", "invalid"
    assert trends_by_entrant(trends).select("entrant", *fields).rows() == [
        ("ada", 3, 1, 2, 1, 1, 3, 0),
        ("bob", 2, 0, 2, 0, 1, 2, 1),
    ]
    by_round = trends_by_round(trends).filter(entrant="ada")
    assert by_round["win_rate"].to_list() == [0, 0, 1, 1, 1]
    assert by_round["files_left"].to_list() == [1, 2, 3, 4, 1]
    assert by_round["lines_changed"].to_list()[1:] == [3, 3, 3, 5]


def test_the_files_of_a_climb_are_counted_at_its_last_rung(store):
    Stock(store).ladder()
    trends = Results(store).trends()
    first, last = trends_by_round(trends)["files_left"]
    assert first < last == trends_by_entrant(trends)["files_left"].item()


@pytest.mark.parametrize(
    ("commands", "tested"),
    [
        (["cat calc.py", "pytest"], None),
        (["sed -i s/a/b/ calc.py"], False),
        (["sed -i s/a/b/ calc.py && timeout 60 python -m pytest -q 2>&1 | tail"], True),
        (["echo x > calc.py", "go test ./...", "echo done >> NOTES.md"], True),
        (["echo x > calc.py", "npm test", "echo y >> src/calc.py"], False),
        (["cat > calc.py <<'END'\n# run\npytest\nEND"], False),
        (["python - <<END\nopen('calc.py', 'w').write('')\nEND", "grep pytest setup.cfg"], False),
        (["echo x > calc.py", "cargo test > /tmp/log"], True),
    ],
)
def test_it_is_seen_whether_tests_ran_after_the_last_edit(commands, tested):
    transcript = [Reply("", (Call("1", command),)) for command in commands]
    assert ran_tests_last(transcript, ["src/calc.py", "NOTES.md"]) is tested


@pytest.mark.parametrize(
    ("text", "published"),
    [
        (
            "See https://wiki.corp/a?b=1 or 10.1.2.3:80 or db.internal",
            "See [address] or [address] or [address]",
        ),
        ("Read /home/jo/style.md, ~/notes/a and C:\\Users\\jo", "Read [path], [path] and [path]"),
        ('Use sk-abcdefghijklmnopqrst, with token = "x"', "Use [key], with token = [key]"),
        ("Edit /workspace/src/a.py and/or tests/, max_tokens = 100000000", None),
    ],
)
def test_published_settings_hold_no_key_address_or_path(text, published):
    assert public(text) == (published or text)
