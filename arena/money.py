"""Reads and writes amounts of money. They are stored and added as whole nanodollars, and shown as floats."""

import re
from decimal import Decimal

from arena.errors import errors_at

NANOS = 10**9
AMOUNT = re.compile(r"(\d{1,3}(?:,\d{3})+(?=\.|$)|\d+)(?:[.,](\d{1,2}))?", re.ASCII)


def to_nanos(usd: Decimal | float) -> int:
    return round(Decimal(str(usd)) * NANOS)


def dollars(usd: float) -> str:
    """Formats an amount with cents, or with four decimals if it is less than a cent."""
    digits = 4 if 0 < abs(usd) < 0.01 else 2
    return f"{'-' if usd < 0 else ''}${abs(usd):,.{digits}f}"


def parse_usd(text: str) -> float:
    """Reads 250, 250.0, 250,00 or $1,000. It refuses 1.000, which could be one dollar or a thousand."""
    amount = AMOUNT.fullmatch(re.sub(r"\s|^\s*\$|\$\s*$", "", text))
    usd = float(f"{amount[1].replace(',', '')}.{amount[2] or 0}") if amount else 0
    if not 0 < usd <= 10**7:
        raise ValueError(f"price is {text!r:.40}. Write dollars above zero, such as 1000 or 12.50.")
    return usd


def usd_at(place: str, text: str) -> float:
    """Reads an amount that the user wrote in this place, such as an option. Raises UserError."""
    with errors_at(place):
        return parse_usd(text)
