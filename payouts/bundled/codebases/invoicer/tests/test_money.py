import pytest

from invoicer import UserError
from invoicer.money import format_money, parse_money, percent_of


@pytest.mark.parametrize(("text", "cents"), [("12", 1200), ("12.5", 1250), ("1,200.05", 120005)])
def test_parse(text, cents):
    assert parse_money(text) == cents


def test_fractions_of_a_cent_are_refused():
    with pytest.raises(UserError):
        parse_money("1.005")


def test_format():
    assert format_money(123456705) == "1,234,567.05"


def test_half_a_cent_rounds_away_from_zero():
    assert [percent_of(amount, 5) for amount in (9, 10, -10)] == [0, 1, -1]
