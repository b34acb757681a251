"""A schedule decides which matches to play next. This is the round robin's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.stats.scale import Scale
from arena.store.database import Store
from arena.tournament.match import Match
from arena.tournament.stored_matches import AnyMatch, enter_matches


@dataclass(frozen=True)
class Schedule:
    """Plays every match once, as a round robin does. The other formats extend this class."""

    matches: list[Match]  # every match that may be played
    secrets: list[Path]  # host folders that no sandbox may show
    scales: Mapping[str, Scale] = field(default_factory=dict, kw_only=True)  # by the objective's id

    def waves(self, store: Store) -> Iterator[list[AnyMatch]]:
        """Stores and yields waves of unfinished matches. Run each wave before asking for the next."""
        yield enter_matches(store, self.matches)

    def describe(self, first_wave: Sequence[AnyMatch]) -> str:
        """Says how many matches there are to play."""
        return f"{len(first_wave)} of {len(self.matches)} matches"


@dataclass(frozen=True)
class Adaptive(Schedule):
    def describe(self, first_wave: Sequence[AnyMatch]) -> str:
        return f"{len(first_wave)} matches to begin with, of at most {len(self.matches)}"
