"""What a call cost."""

from decimal import Decimal

from arena.entrant import Price
from arena.models.interface import Usage
from arena.money import to_nanos


def cost(price: Price | None, usage: Usage | None) -> int | None:
    """Nanodollars, or None if it can't be known."""
    if price and price.input == price.output == 0:
        return 0
    if price is None or usage is None:
        return None
    microdollars = usage.input_tokens * Decimal(str(price.input)) + usage.output_tokens * Decimal(
        str(price.output)
    )
    return to_nanos(microdollars / 10**6)
