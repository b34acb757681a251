"""Reads amounts of money as people type them."""

import re

from arena.errors import UserError

DEFAULT_USD = 100.0  # for a task whose source gives no price
AMOUNT = re.compile(r"(\d{1,3}(?:,\d{3})+(?=\.|$)|\d+)(?:[.,](\d{1,2}))?", re.ASCII)


def parse_usd(text: str) -> float:
    """Reads 250, 250.0, 250,00 or $1,000. It refuses 1.000, which could be one dollar or a thousand."""
    amount = AMOUNT.fullmatch(re.sub(r"\s|^\s*\$|\$\s*$", "", text))
    usd = float(f"{amount[1].replace(',', '')}.{amount[2] or 0}") if amount else 0
    if not 0 < usd <= 10**7:
        raise ValueError(f"price is {text!r:.40}. Write dollars above zero, such as 1000 or 12.50.")
    return usd


def usd_at(place: str, text: str) -> float:
    """Reads an amount that the user wrote in this place, such as an option. Raises UserError."""
    try:
        return parse_usd(text)
    except ValueError as error:
        raise UserError(f"{place}: {error}") from None


def flat_price_note(usd: float) -> str:
    return f"The source has no prices, so each task is priced at ${usd:,.2f}."
