"""A first bot: it plays any legal action."""

import random
from typing import Any


def get_move(obs: dict[str, Any]) -> int:
    return random.choice(obs["legal_actions"])
