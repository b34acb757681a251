"""Money is stored and added as whole nanodollars, and becomes a float only to be shown."""

from decimal import Decimal

NANOS = 10**9


def to_nanos(usd: Decimal | float) -> int:
    return round(Decimal(str(usd)) * NANOS)


def dollars(usd: float) -> str:
    """Formats an amount with cents, or with four decimals if it is less than a cent."""
    digits = 4 if 0 < abs(usd) < 0.01 else 2
    return f"{'-' if usd < 0 else ''}${abs(usd):,.{digits}f}"
