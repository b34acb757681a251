"""Defines the sides of a match that make no attempts: a ladder's opponent, and a stored run."""

from dataclasses import dataclass, field
from functools import cached_property

from arena.files.tree import Tree, tree_id
from arena.ids import identify
from arena.run.engine import Engine
from arena.store.cache import once
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import MatchRow, RoundRow
from arena.tournament.objective import HasBots, Objective


@dataclass(frozen=True)
class Opponent:
    """An opponent is a ladder's fixed codebase, which nobody edits. Its id depends only on its files."""

    name: str
    files: Tree = field(repr=False)
    rating: float | None = None  # its published Elo

    @cached_property
    def definition(self) -> dict[str, str]:
        return {"codebase": tree_id(self.files)}

    @cached_property
    def id(self) -> str:
        return identify(self.definition)

    def codebase(self, engine: Engine, objective: Objective, number: int) -> Tree:
        """Adds its packages, which are installed once and stored, so that it stays the same opponent."""
        if not isinstance(objective, HasBots):
            return self.files
        store, python = engine.store, engine.sandbox.installation

        def install() -> dict[str, str]:
            return {"id": store.call(save_snapshot, objective.with_packages(engine.sandbox, self.files))}

        key = identify("packages", self.id, python.image or python.release)
        return store.call(load_snapshot, once(store, key, install)["id"])


@dataclass(frozen=True)
class StoredRun:
    """Names one entrant's codebase through the rounds of a finished match."""

    id: str  # the entrant's
    name: str
    match_id: str
    side: int

    def codebase(self, engine: Engine, objective: Objective, number: int) -> Tree:
        """Returns the code as it was after this round, or after its last if the match had fewer."""
        with engine.store.session() as session:
            number = min(number, session.get_one(MatchRow, self.match_id).rounds)
            snapshots = session.get_one(RoundRow, (self.match_id, number)).snapshots
            return load_snapshot(session, snapshots[self.side])
