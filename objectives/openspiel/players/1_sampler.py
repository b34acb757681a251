"""Tries each action with random playouts where it can see the position, and otherwise just never folds."""

import random
from typing import Any

from rules import load_state

STEPS = 1500  # for one move: a count and not a time, so that its games repeat


def playout(state: Any, player: int, steps: int) -> tuple[float, int]:
    """The return, and the steps taken. Sooner is surer."""
    taken = 1
    while not state.is_terminal() and taken < steps:
        state.apply_action(random.choice(state.legal_actions()))
        taken += 1
    return state.returns()[player] * 0.99**taken, taken


def get_move(obs: dict[str, Any]) -> int:
    legal = obs["legal_actions"]
    if obs["state"] is None or (state := load_state(obs)).is_simultaneous_node():
        names = dict(zip(legal, obs["action_names"], strict=True))
        return random.choice([action for action in legal if "fold" not in names[action].lower()] or legal)

    def value(action: int) -> float:
        returns, left = [], max(1, STEPS // len(legal))
        while left > 0:
            result, taken = playout(state.child(action), obs["player"], left)
            returns.append(result)
            left -= taken
        return sum(returns) / len(returns)

    return max(random.sample(legal, min(len(legal), STEPS)), key=value)
