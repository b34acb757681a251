"""Tells one side about earlier rounds. It shows nothing that a rival wrote, not even a traceback."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from arena.files.tree import LINK, File, Tree, text_file, tree_size
from arena.run.attempt import Attempt
from arena.templates import render
from arena.tournament.objective import Game, Objective, Scored, outcome, seat_letter
from arena.tournament.round import Round
from arena.transcript import Prompt, as_text

HEADLINE = Path(__file__).parent / "prompts" / "headline.md"
SUMMARY = Path(__file__).parent / "prompts" / "summary.md"
EXAMPLES, ENDINGS = 3, 12  # how many faults or losses, and how many kinds of ending, a summary shows
CASES = 40  # a summary shows the scores of this many cases
MAX_CODE_BYTES = 256 * 2**20  # for earlier code; the oldest is dropped so that the logs fit in a sandbox
RESULTS = {"win": "won", "loss": "lost", "draw": "drew"}


class Logs:
    def __init__(self, objective: Objective, side: int) -> None:
        self._objective, self._side = objective, side
        self._reports: dict[str, File] = {}
        self._code: list[Tree] = []
        self.headlines: list[str] = []

    def add(self, round: Round, code: Tree, attempt: Attempt | None) -> None:
        """Adds the next round to the logs. Round 0 has no attempt."""
        folder = f"round-{len(self.headlines)}"
        self.headlines.append(self._headline(round))
        self._code.append(code)
        self._reports[f"{folder}/summary.md"] = text_file(self._summary(round, attempt))
        rows = (self._row(number, game) for number, game in self._games(round).items())
        self._reports[f"{folder}/games.jsonl"] = text_file("".join(f"{json.dumps(row)}\n" for row in rows))
        if attempt:
            actions = (event for event in attempt.transcript if not isinstance(event, Prompt))
            self._reports[f"{folder}/transcript.md"] = text_file(as_text(actions))
        self._reports["latest"] = File(folder.encode(), LINK)

    @property
    def files(self) -> Tree:
        files, size = dict(self._reports), 0
        for number, code in reversed(list(enumerate(self._code))):
            files |= {f"round-{number}/code/{path}": file for path, file in code.items()}
            size += tree_size(code)
            if size > MAX_CODE_BYTES:
                break
        return files

    def _result(self, game: Game) -> str:
        return RESULTS[outcome(self._side, game)]

    def _games(self, round: Round) -> dict[int, Game]:
        return {} if round.invalid[self._side] else dict(enumerate(round.games, start=1))

    def _headline(self, round: Round) -> str:
        games = Counter(map(self._result, self._games(round).values()))
        return render(HEADLINE, number=len(self.headlines), round=round, side=self._side, games=games).strip()

    def _row(self, number: int, game: Game) -> dict[str, object]:
        return {
            "game": number,
            "you": seat_letter(self._side, game),
            "result": self._result(game),
            "ending": game.ending,
            "your_fault": game.faults[self._side],
            "record": game.record_for(self._side),
        }

    def _scores(self, round: Round) -> dict[str, object]:
        """Lists each case's scores and their means, with this side's first."""
        if not isinstance(self._objective, Scored) or not self._games(round):
            return {"scores": []}
        sides = sorted(round.games[0].seats, key=lambda side: (side != self._side, side))
        cases = [[game.score(side) for side in sides] for game in round.games]
        complete = [case for case in cases if None not in case]
        means = [f"{fmean(column):.6g}" for column in zip(*complete, strict=True)]
        return {
            "scores": [["failed" if s is None else f"{s:.6g}" for s in case] for case in cases[:CASES]],
            "means": means or ["unknown"] * len(sides),
            "better": "higher" if self._objective.scale.higher_is_better else "lower",
        }

    def _summary(self, round: Round, attempt: Attempt | None) -> str:
        side, games, faults = self._side, self._games(round), defaultdict(list)
        for number, game in games.items():
            if fault := game.faults[side]:
                faults[fault].append(number)
        endings = Counter((self._result(g), seat_letter(side, g), g.ending) for g in games.values())
        lost = [(number, game) for number, game in games.items() if outcome(side, game) == "loss"]
        return render(
            SUMMARY,
            headline=self.headlines[-1],
            attempt=attempt,
            invalid=round.invalid[side],
            **self._scores(round),
            endings=endings.most_common(ENDINGS),
            faults=sorted(faults.items(), key=lambda item: -len(item[1]))[:EXAMPLES],
            losses=[
                (number, seat_letter(side, game), last)
                for number, game in lost[:EXAMPLES]
                for last in self._objective.replay(game.record_for(side))[-1:]  # some objectives draw nothing
            ],
        )
