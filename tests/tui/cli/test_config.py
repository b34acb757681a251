import os
from threading import Thread

import pytest

from arena.errors import UserError
from arena.files.toml import read_text
from tui.plan.config import load_plan

GOOD = """seed = 1
[[entrants]]
name = "a"
baseline = "idle"

[[entrants]]
name = "b"
model = "openai-compatible/b"
base_url = "http://127.0.0.1:8080/v1"

[tournament]
objectives = ["gomoku"]
rounds = 2
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "p.toml").write_bytes(text.encode())
        plan = load_plan(tmp_path / "p.toml")
        plan.build_agents()
        return [match.id for match in plan.matches]

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rounds", "ronds", "p.toml:13: tournament.ronds: unknown key. Did you mean 'rounds'?"),
        ('name = "b"', 'nmae = "b"', "p.toml:7: entrants.nmae: unknown key. Did you mean 'name'?"),
        ("[tournament]", "[tournamnet]", "p.toml:11: tournamnet: unknown key. Did you mean 'tournament'?"),
        ("rounds = 2", "budget_usd = 2", "p.toml:13: tournament.budget_usd: this key belongs at the top"),
        ('name = "b"', 'name = "A"', "p.toml:7: entrants.name: 'A' is used twice"),
        ('name = "b"', 'name = "\\u001b[2J"', "p.toml:7: entrants.name: a name is 1 to 80 printable"),
        (
            "gomoku",
            "gomuku",
            "p.toml:12: tournament.objectives: There is no objective 'gomuku'. Did you mean",
        ),
        ('"gomoku"', '"gomoku", "gomoku"', "'gomoku' is listed twice"),
        (
            '"idle"',
            '"idel"',
            "p.toml:4: entrants.baseline: there is no baseline 'idel'. Did you mean 'idle'?",
        ),
        ('baseline = "idle"', "", "p.toml:2: entrants: give 'a' "),
        ("rounds = 2", "rounds = 0", "p.toml:13: tournament.rounds: should be greater than 0, not 0."),
        ("rounds = 2", "rounds = true", "should be a valid integer, not True."),
        ("seed = 1", "budget_usd = nan", "p.toml:1: budget_usd: should be a finite number"),
        ("seed = 1", "budget_usd = $5", "not valid TOML: Invalid value (at line 1, column 14)"),
        ("seed = 1", "budget_usd = $1,000", "Write a plain number"),
        ("seed = 1", "budget_usd = 12,50", "Write a plain number"),
        ("seed = 1", 'budget_usd = "$1,000"', "budget_usd: should be a valid number, plain and with no"),
        ("seed = 1", "seed =\u00a01", "There is U+00A0 NO-BREAK SPACE there"),
        ('"idle"', "“idle”", "There is U+201C LEFT DOUBLE QUOTATION MARK there"),
        ('"gomoku"', '"games\\mine"', "Write / in a path"),
        ('name = "b"', 'name = "b\u00a0c"', "Remove its U+00A0 NO-BREAK SPACE."),
        ("seed = 1", "api_key = sk-secret", "Lines look like"),
        ("seed = 1", "budget_usd = 5", "p.toml:6: entrants.price: 'b' has no known price"),
        ("http://", "", "p.toml:9: entrants.base_url: give the server's address"),
        ('v1"\n', 'v1"\napi_key_env = "UNSET_KEY"', "p.toml:10: entrants.api_key_env: UNSET_KEY is not set"),
        ('v1"\n', 'v1"\napi_key_env = "sk-secret"', "the name of an environment variable, not the key"),
        ("rounds = 2", "matches = 1000000", "should be less than or equal to 100000"),
    ],
)
def test_a_mistake_is_one_message_with_its_place_and_cure(load, old, new, message):
    with pytest.raises(UserError) as caught:
        load(GOOD.replace(old, new))
    assert message in str(caught.value)
    assert "sk-secret" not in str(caught.value)


def test_what_does_not_define_a_match_leaves_its_id_alone(load):
    priced = GOOD.replace('v1"\n', 'v1"\nprice = { input = 1, output = 2 }')
    assert load(GOOD) == load(
        "\ufeffbudget_usd = 5\n" + priced.replace("\n", "\r\n") + "[limits]\nminutes = 20"
    )
    assert load(GOOD) == load(GOOD + "matches = 12")[:10]


def test_every_missing_key_is_named_at_once(load):
    model = 'model = "openai-compatible/a"\nbase_url = "http://127.0.0.1:8080/v1"\napi_key_env = "UNSET_A"'
    with pytest.raises(UserError, match=r"UNSET_A is not set.*\n.*UNSET_B is not set"):
        load(GOOD.replace('v1"\n', 'v1"\napi_key_env = "UNSET_B"').replace('baseline = "idle"', model))


def test_both_encodings_of_an_accent_name_one_entrant(load):
    assert load(GOOD.replace('"a"', '"\u00e9"')) == load(GOOD.replace('"a"', '"e\u0301"'))


def test_a_pipe_is_held_to_the_size_limit(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=["#" * 101], daemon=True).start()
    with pytest.raises(UserError, match="larger than the limit"):
        read_text(pipe, 100)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("seed = 1", "seed = 2"),
        ("/b", "/c"),
        ("8080", "9090"),
        ("= 2", "= 3"),
        ("= 2", "= 2\n[limits]\nsteps = 5"),
    ],
)
def test_what_defines_a_match_changes_its_id(load, old, new):
    assert set(load(GOOD)).isdisjoint(load(GOOD.replace(old, new)))
