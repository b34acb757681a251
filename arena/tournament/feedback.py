"""What one side is told about earlier rounds. Nothing that a rival wrote is in it, not even a traceback."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from string import ascii_lowercase

from arena.attempt import Attempt
from arena.files import LINK, File, Tree, text_file
from arena.templates import render
from arena.tournament.objective import Game, Objective
from arena.tournament.round import Round
from arena.transcript import Prompt, as_text

SUMMARY = Path(__file__).parent / "prompts" / "summary.md"
EXAMPLES = 3
MAX_CODE_BYTES = 256 * 2**20  # of earlier versions; the oldest go first, so that the logs fit in a sandbox
STOPS = {
    "steps": "you had used all your replies",
    "usd": "you had spent your dollars",
    "minutes": "your time was up",
    "context": "your context was full",
    "unsaveable": "/workspace was too large or unreadable, so your changes were dropped",
}


class Logs:
    def __init__(self, objective: Objective, side: int) -> None:
        self._objective, self._side = objective, side
        self._reports: dict[str, File] = {}
        self._code: list[Tree] = []
        self.headlines: list[str] = []

    def add(self, round: Round, code: Tree, attempt: Attempt | None) -> None:
        """Takes the next round. Round 0 has no attempt."""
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
            if (size := size + sum(len(file.data) + 4096 for file in code.values())) > MAX_CODE_BYTES:
                break
        return files

    def _result(self, game: Game) -> str:
        if game.winner is not None:
            return "won" if game.winner == self._side else "lost"
        return "lost" if any(game.margin(rival, self._side) > 0 for rival in game.seats) else "drew"

    def _seat(self, game: Game) -> str:
        return ascii_lowercase[game.seats.index(self._side)]

    def _games(self, round: Round) -> dict[int, Game]:
        return {} if round.invalid[self._side] else dict(enumerate(round.games, start=1))

    def _headline(self, round: Round) -> str:
        if not self.headlines:
            return "Round 0 played the codebases as they began, and does not count."
        sides, place = len(round.invalid), round.places[self._side] + 1
        result = round.result(self._side) if sides == 2 else f"took place {place} of {sides}"
        start = f"Round {len(self.headlines)}: you {result}"
        if not self._games(round):
            whose = "your" if round.invalid[self._side] else "your rival's"
            return f"{start}, as {whose} codebase could not compete."
        games, forfeits = Counter(map(self._result, round.games)), round.forfeits[self._side]
        score = f"{start}, with {games['won']} games won, {games['lost']} lost and {games['drew']} drawn."
        return f"{score} You forfeited {forfeits}." if forfeits else score

    def _row(self, number: int, game: Game) -> dict[str, object]:
        return {
            "game": number,
            "you": self._seat(game),
            "result": self._result(game),
            "ending": game.ending,
            "your_fault": game.faults[self._side],
            "record": game.record_for(self._side),
        }

    def _summary(self, round: Round, attempt: Attempt | None) -> str:
        games, faults = self._games(round), defaultdict(list)
        for number, game in games.items():
            if fault := game.faults[self._side]:
                faults[fault].append(number)
        lost = [(number, game) for number, game in games.items() if self._result(game) == "lost"][:EXAMPLES]
        return render(
            SUMMARY,
            headline=self.headlines[-1],
            attempt=attempt,
            stops=STOPS,
            invalid=round.invalid[self._side],
            endings=Counter((self._result(g), self._seat(g), g.ending) for g in games.values()).most_common(
                12
            ),
            faults=sorted(faults.items(), key=lambda item: -len(item[1]))[:EXAMPLES],
            losses=[
                (n, self._seat(g), self._objective.replay(g.record_for(self._side))[-1]) for n, g in lost
            ],
        )
