"""The rules are OpenSpiel's own."""

from typing import Any

import pyspiel


def load_state(obs: dict[str, Any]) -> Any:
    """The position as a `pyspiel.State` to search from, in a game with nothing hidden."""
    return pyspiel.load_game(obs["game"]).deserialize_state(obs["state"])
