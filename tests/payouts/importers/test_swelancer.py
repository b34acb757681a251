import csv
import io

import pytest

from arena.errors import UserError
from arena.money import parse_usd
from payouts.importers.swelancer import import_swelancer
from payouts.tasks.suite import find_suite

ORIGINAL = "It’s slow.\r\nTry split('\\n')."  # noqa: RUF001


def row(id="1_0-manager-0", price="500.0", ids=(1, 1, 4), answer=4, **more):
    offers = [{"id": each, "content": f"Plan é{n}", "explanation": "giveaway"} for n, each in enumerate(ids)]
    game = {"all_formal_proposals": offers, "correct_proposal": {"id": answer, "explanation": "giveaway"}}
    data = {"game": game, "price": 0, "title": "Slow", "html_description": ORIGINAL}
    return {"question_id": id, "variant": "swe_manager", "price": price, "manager_data": repr(data), **more}


@pytest.fixture
def load(tmp_path):
    def load(*rows, clone=None, delimiter=","):
        writer = csv.DictWriter(text := io.StringIO(), rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
        (tmp_path / "in.csv").write_bytes(text.getvalue().encode("utf-8-sig"))
        import_swelancer(tmp_path / "in.csv", tmp_path / "out", clone)
        return find_suite(str(tmp_path / "out"))

    return load


@pytest.mark.parametrize(
    "columns",
    [
        {"title": "Slow", "description": ORIGINAL.replace("\r\n", "\\n")},
        {"prompt": "[{'role': 'user'}]", "canary": "x"},
    ],
)
def test_the_current_and_the_older_file_give_the_same_task(load, columns):
    suite = load(row(**columns), row("2", variant="ic_swe", manager_data="", **columns), delimiter=";")
    [task] = suite.tasks
    assert (task.name, task.settings.price_usd, task.answer) == ("1_0-manager-0", 500, "4")
    assert task.brief == "# Slow\n\n" + ORIGINAL.replace("\r", "")
    assert task.proposals == {"1": "Plan é0", "1-2": "Plan é1", "4": "Plan é2"}
    assert not any(b"giveaway" in path.read_bytes() for path in suite.folder.rglob("*.*"))
    assert "no repository" in suite.note


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (row("2", price="-5"), "price is '-5'"),
        (row("2", price=""), "price is ''"),
        (row("2", answer=9), "the answer 9 names no proposals"),
        (row("2", answer=1), "the answer 1 names 2 proposals"),
        (row("2", manager_data="__import__('os')"), "manager_data is not a Python literal"),
        (row(), "1_0-manager-0 is on line 2 too"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(load, tmp_path, bad, message):
    with pytest.raises(UserError, match=f"in.csv:3: {message}"):
        load(row(), bad)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_an_id_cannot_lead_out_of_the_suite_and_no_suite_is_overwritten(load, tmp_path):
    assert [(task.name, task.folder.name) for task in load(row("../x"), row("x")).tasks] == [
        ("../x", "x"),
        ("x", "x+"),
    ]
    with pytest.raises(UserError, match="exists already"):
        load(row())


@pytest.mark.parametrize(
    ("text", "usd"), [("$1,000", 1000), (" 1 000,50 ", 1000.5), ("1,000.5", 1000.5), ("12,5", 12.5)]
)
def test_prices_as_people_type_them(text, usd):
    assert parse_usd(text) == usd


@pytest.mark.parametrize("text", ["1.000", "0", "nan", "€5", "1,00,0"])
def test_an_ambiguous_or_impossible_price_is_refused(text):
    with pytest.raises(ValueError, match="price is"):
        parse_usd(text)
