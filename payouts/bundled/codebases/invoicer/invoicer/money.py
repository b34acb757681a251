"""Amounts are whole cents everywhere except on the screen."""

import re

from invoicer import UserError

AMOUNT = re.compile(r"(-?\d+)(?:\.(\d{1,2}))?")


def parse_money(text: str) -> int:
    match = AMOUNT.fullmatch(text.strip().replace(",", ""))
    if match is None:
        raise UserError(f"not an amount: {text}")
    units, cents = match.groups(default="0")
    return int(units) * 100 + int(cents.ljust(2, "0"))


def format_money(amount: int) -> str:
    units, cents = divmod(amount, 100)
    return f"{units:,}.{cents:02d}"


def percent_of(amount: int, rate: int) -> int:
    """Half a cent rounds away from zero."""
    share = (abs(amount) * rate + 50) // 100
    return share if amount >= 0 else -share
