"""Plays and replays any game of OpenSpiel. A bot is sent only what its own player may know."""

import json
import random
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import pyspiel

from objectives.kit.bot import Bot
from objectives.kit.faults import Fault
from objectives.kit.results import LETTERS, Played, highest

MOVE_SECONDS = 1.0
MAX_MOVES = 5000
OPENING_PLIES = 4
OPENING_TRIES = 20
REVEALING_NAMES = {"dark_chess"}  # in these games, a move's name such as Qxf7+ reveals hidden pieces
Kind = pyspiel.GameType


class SpielReferee:
    FUNCTION = "get_move"
    PROTOCOL = "lines"

    def __init__(self, name: str) -> None:
        self.name, self.game = name, pyspiel.load_game(name)
        self.kind = self.game.get_type()
        self.open = self.kind.information == Kind.Information.PERFECT_INFORMATION
        # If a game has no chance and nothing hidden, deterministic bots would play the same game every time.
        fixed = self.open and self.kind.chance_mode == Kind.ChanceMode.DETERMINISTIC
        self.opening = min(OPENING_PLIES, self.game.max_game_length() // 4) if fixed else 0

    def why_unsuitable(self) -> str | None:
        """Returns the reason why this game can't rank bots, if there is one."""
        kind = self.kind
        if kind.dynamics == Kind.Dynamics.MEAN_FIELD:
            return "its players are a population"
        if kind.utility == Kind.Utility.IDENTICAL:
            return "its players all win or lose together"
        if kind.chance_mode == Kind.ChanceMode.SAMPLED_STOCHASTIC:
            return "it rolls its own dice, so that its games can't be seeded and replayed"
        if not (self.open or kind.provides_observation_string or kind.provides_information_state_string):
            return "it has no text for what one player sees"
        return None

    def play(self, bots: Sequence[Bot], rng: random.Random) -> Played:
        state, moves = self._start(rng), 0
        faults: list[str | None] = [None] * len(bots)
        while not _play_chance(state, rng).is_terminal() and moves < MAX_MOVES:
            actions = {}
            for seat in _movers(state):
                try:
                    actions[seat] = self._ask(bots[seat], state, seat)
                except Fault as fault:
                    faults[seat] = str(fault)
            if any(fault is not None for fault in faults):
                break
            _apply(state, actions)
            moves += len(actions)

        forfeits = [fault is not None for fault in faults]
        if any(forfeits):
            winner, points = highest([not forfeit for forfeit in forfeits])
            ending = ", ".join(f"{LETTERS[seat]} forfeited" for seat, out in enumerate(forfeits) if out)
        else:
            returns, low, high = state.returns(), self.game.min_utility(), self.game.max_utility()
            winner = highest(returns)[0]
            points = [max(-1.0, min(1.0, 2 * (each - low) / (high - low) - 1)) for each in returns]
            ending = ", ".join(f"{LETTERS[seat]} {each:+g}" for seat, each in enumerate(returns))
        record = {"actions": state.history()}
        if not self.open:
            record = {"private": record, "views": [self._view(state, seat) for seat in range(len(bots))]}
        return Played(winner, moves, ending, faults, forfeits, record, points)

    def _start(self, rng: random.Random) -> Any:
        for _ in range(OPENING_TRIES):
            state = self.game.new_initial_state()
            for _ in range(self.opening):
                if not _play_chance(state, rng).is_terminal():
                    _apply(state, {seat: rng.choice(state.legal_actions(seat)) for seat in _movers(state)})
            if not state.is_terminal():
                return state
        return self.game.new_initial_state()

    def observe(self, state: Any, seat: int) -> dict[str, Any]:
        legal, kind = state.legal_actions(seat), self.kind
        namer = self.game if kind.short_name in REVEALING_NAMES else state
        return {
            "game": self.name,
            "player": seat,
            "legal_actions": legal,
            "action_names": [namer.action_to_string(seat, action) for action in legal],
            "observation": state.observation_string(seat) if kind.provides_observation_string else None,
            "information_state": self._view(state, seat),
            "state": state.serialize() if self.open else None,
        }

    def _view(self, state: Any, seat: int) -> str:
        if self.open:
            return str(state)
        remembers = self.kind.provides_information_state_string
        return str(state.information_state_string(seat) if remembers else state.observation_string(seat))

    def _ask(self, bot: Bot, state: Any, seat: int) -> int:
        seen = self.observe(state, seat)
        reply = bot.call(json.dumps([self.FUNCTION, seen]), MOVE_SECONDS)
        if type(reply) is int and reply in seen["legal_actions"]:
            return reply
        raise Fault(f"returned {reply!r:.80}, which is not one of legal_actions")

    def replay(self, record: Any) -> list[tuple[list[str], str, bool]]:
        if "view" in record:
            return [(record["view"].splitlines(), "What you knew at the end", False)]
        state, actions = self.game.new_initial_state(), list(record.get("private", record)["actions"])
        positions = [(_draw(state), "Start", False)]
        while actions:
            if state.is_simultaneous_node():
                taken = [actions.pop(0) for _ in range(state.num_players())]
                step = {seat: taken[seat] for seat in _movers(state)}
            else:
                step = {state.current_player(): actions.pop(0)}
            names = ", ".join(
                f"{LETTERS[seat] if seat >= 0 else 'chance'}: {state.action_to_string(seat, action)}"
                for seat, action in step.items()
            )
            _apply(state, step)
            positions.append((_draw(state), f"Step {len(positions)}, {names}", False))
        return positions


def _draw(state: Any) -> list[str]:
    """OpenSpiel prints chess as one line of FEN, which few can read."""
    if state.get_game().get_type().short_name != "chess":
        return str(state).splitlines()
    ranks = re.sub(r"\d", lambda empty: "." * int(empty[0]), str(state).split()[0]).split("/")
    return [*(f"{8 - row}  {' '.join(rank)}" for row, rank in enumerate(ranks)), "", "   a b c d e f g h"]


def _play_chance(state: Any, rng: random.Random) -> Any:
    while state.is_chance_node():
        outcomes, weights = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choices(outcomes, weights)[0])
    return state


def _movers(state: Any) -> list[int]:
    if state.is_simultaneous_node():
        return [seat for seat in range(state.num_players()) if state.legal_actions(seat)]
    return [state.current_player()]


def _apply(state: Any, actions: dict[int, int]) -> None:
    if state.is_simultaneous_node():
        state.apply_actions([actions.get(seat, 0) for seat in range(state.num_players())])
    else:
        state.apply_action(*actions.values())


referee_of = cache(SpielReferee)
