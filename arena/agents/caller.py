"""What a call to a model needs of whoever makes it."""

from typing import Protocol

from arena.halt import Halt
from arena.ledger import Ledger


class Caller(Protocol):
    """An attempt's desk, or a question that is asked with no sandbox."""

    attempt_id: int
    ledger: Ledger
    halt: Halt
    lost: int  # nanodollars for calls that failed

    @property
    def seconds_left(self) -> float: ...

    @property
    def dollars_limited(self) -> bool: ...
