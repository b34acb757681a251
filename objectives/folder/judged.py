"""An objective with a judge.py. Each seeded case is a game, and the better score wins it."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import combinations, compress

from arena.errors import UserError
from arena.files.tree import File, Tree, text_file
from arena.sandbox.interface import Sandbox
from arena.tournament.objective import MAX_PLAYERS, Game
from objectives.folder.base import TEMPLATES, BuildFailed, FolderObjective
from objectives.folder.judge import JudgeLostTwice, JudgeRaised, JudgeSandbox
from objectives.folder.runner import CommandRunner, RunOutput
from objectives.kit.results import LETTERS, Played, placing
from objectives.seating import by_side

NOISE = 2.0  # if two timings differ by more than this ratio, the difference is taken to be real
ROUNDING = 1e-13  # the same terms, summed in another order, may differ by this share
EXCERPT = 400  # characters of a case and of each answer that a replay shows

Span = tuple[float, float]  # the worst and the best merit that an answer may have. Higher is better
FAILURE = (-math.inf, -math.inf)


@dataclass(frozen=True)
class ScoredAnswer:
    answer: RunOutput
    score: float | None = None
    near: Span = FAILURE  # its merits if its time changes within the tolerance
    far: Span = FAILURE  # its merits if its time changes as much as noise might change it
    raised: JudgeRaised | JudgeLostTwice | None = None


class Solver:
    """Builds a codebase, and runs it on cases."""

    def __init__(self, objective: FolderObjective, sandbox: Sandbox, codebase: Tree) -> None:
        self._settings, self._build_error = objective.settings, None
        try:
            codebase = objective.build(sandbox, codebase)
        except BuildFailed as error:
            self._build_error = str(error)
        # The sandbox that restores never sees a case, so the case can reach it only through the answer.
        self._runner, self._restorer = (CommandRunner(sandbox, codebase, self._settings) for _ in range(2))

    def answer(self, case: bytes) -> RunOutput:
        if self._build_error:
            return RunOutput(fault=self._build_error)
        answer = self._runner.run(str(self._settings.run), case)
        if answer.fault or not self._settings.restore:
            return answer
        back = self._restorer.run(self._settings.restore, answer.output)
        fault = back.fault or ("did not give the case back" if back.output != case else None)
        cpu_seconds = answer.cpu_seconds + back.cpu_seconds
        return RunOutput(answer.output, cpu_seconds, fault and f"restoring {fault}", back.errors)

    def close(self) -> None:
        self._runner.close()
        self._restorer.close()


@dataclass(frozen=True)
class JudgedObjective(FolderObjective):
    @property
    def players(self) -> range:
        return range(2, (self.settings.max_players or MAX_PLAYERS) + 1)

    def seatings(self, players: int) -> int:
        return 1

    @property
    def extras(self) -> Mapping[str, Tree]:
        practice = super().extras.get("/practice", {})
        if "judge.py" not in practice:
            return super().extras
        tools = {
            "spar.py": File((TEMPLATES / "practice.py.txt").read_bytes()),
            "spar.json": text_file(self.settings.model_dump_json(exclude={"repo"})),
        }
        return {"/practice": {**tools, **practice}}

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        sides, games = list(range(len(codebases))), []
        with ExitStack() as stack:
            judge = stack.enter_context(closing(JudgeSandbox(sandbox, self.contents)))
            solvers = [stack.enter_context(closing(Solver(self, sandbox, c))) for c in codebases]
            for seed in seeds:
                case = judge.case(seed)
                # They run back to back in a random order, so that changes in load affect all sides alike.
                order = random.Random(f"{seed} order").sample(sides, len(sides))
                answers = {side: solvers[side].answer(case) for side in order}
                marks = [self._mark(judge, answers[side]) for side in sides]
                self._check_judge(sandbox, judge, seed, case, marks)
                games.append([by_side(_played(case, marks, self.settings.seconds), sides)])
        return games

    def _mark(self, judge: JudgeSandbox, answer: RunOutput) -> ScoredAnswer:
        if answer.fault:
            return ScoredAnswer(answer)
        score, raised = None, None
        try:
            score = judge.score(answer.output, answer.cpu_seconds)
        except JudgeRaised as error:
            raised = error
        except JudgeLostTwice as error:
            return ScoredAnswer(replace(answer, fault="its answer brought the judge down"), raised=error)
        # Asking again with other times tells whether, and how much, this judge cares about the clock.
        merit = self._merit(score)
        far = _span([merit, *self._merits(judge, answer, NOISE)])
        if score is None:
            fault = (
                f"the judge rejected its answer: {raised.summary}" if raised else "its score is not a number"
            )
            return ScoredAnswer(replace(answer, fault=fault), far=far, raised=raised)
        if far[0] == -math.inf and -math.inf in self._merits(judge, answer, 1):
            raise UserError(
                f"{judge.path}: score accepted an answer and then rejected it. "
                "It is called several times for a case, so it must not use up or change what `case` kept."
            )
        nearby = self._merits(judge, answer, 1 + self.settings.tolerance) if far[0] < far[1] else ()
        return ScoredAnswer(answer, score, _span([merit, *filter(math.isfinite, nearby)]), far)

    def _merit(self, score: float | None) -> float:
        return -math.inf if score is None else score if self.settings.better == "higher" else -score

    def _merits(self, judge: JudgeSandbox, answer: RunOutput, ratio: float) -> Iterator[float]:
        """Scores the answer as if faster and slower. Spans overlap if their times are within the ratio."""
        for factor in (ratio**-0.5, ratio**0.5):
            try:
                yield self._merit(judge.score(answer.output, answer.cpu_seconds * factor))
            except JudgeRaised:
                yield -math.inf

    def _check_judge(
        self, sandbox: Sandbox, judge: JudgeSandbox, seed: int, case: bytes, marks: list[ScoredAnswer]
    ) -> None:
        """A crash is an answer's fault only if the judge can score another answer, or else the starter's."""
        if any(mark.score is not None for mark in marks) or not any(map(_crashed, marks)):
            return
        with closing(Solver(self, sandbox, self.starter)) as starter:
            control = self._mark(judge, starter.answer(case))
        for mark in (*marks, control):
            if isinstance(mark.raised, JudgeLostTwice) and control.score is None:
                raise mark.raised
        if isinstance(control.raised, JudgeRaised) and _crashed(control):
            raise UserError(
                f"{judge.path}: score crashed on every answer to case({seed}), the starter's too. "
                f"To reject an answer, raise ValueError or return nan.\n{control.raised.traceback}"
            )


def _crashed(mark: ScoredAnswer) -> bool:
    return not mark.raised.rejection if isinstance(mark.raised, JudgeRaised) else mark.raised is not None


def _span(merits: list[float]) -> Span:
    return min(merits), max(merits)


def _beats(one: ScoredAnswer, other: ScoredAnswer) -> bool:
    return one.near[0] > other.near[1] and not math.isclose(one.near[0], other.near[1], rel_tol=ROUNDING)


def _close(one: ScoredAnswer, other: ScoredAnswer, limit: float) -> bool:
    """Says whether timing noise could have changed the order of these two."""
    if one.answer.fault and "timed out" in one.answer.fault:
        return other.answer.cpu_seconds * NOISE > limit and not other.answer.fault
    return one.far[0] < one.far[1] and one.far[0] <= other.far[1] and other.far[0] <= one.far[1]


def _played(case: bytes, marks: list[ScoredAnswer], limit: float) -> Played:
    winner, points = placing(len(marks), lambda side, rival: _beats(marks[side], marks[rival]))
    close = [
        [side, rival]
        for (side, one), (rival, other) in combinations(enumerate(marks), 2)
        if _close(one, other, limit) or _close(other, one, limit)
    ]
    faults = [f"{m.answer.fault}\n{m.answer.errors}".strip() if m.answer.fault else None for m in marks]
    lines, pages = [], [["The case", _excerpt(case)]]
    for letter, mark, fault in zip(LETTERS, marks, faults, strict=False):
        score = "failed" if fault else f"{mark.score:.6g}"
        lines.append(f"{letter}: {score}, in {mark.answer.cpu_seconds:.3f} s")
        traceback = mark.raised.traceback if isinstance(mark.raised, JudgeRaised) else ""
        page = "\n".join(filter(None, (fault, traceback, _excerpt(mark.answer.output))))
        pages.append([f"The answer of {letter}", page])
    frames, forfeits = [["The scores", "\n".join(lines)]], [bool(fault) for fault in faults]
    record = {"scores": [mark.score for mark in marks], "private": pages, "frames": frames}
    verdict = "level" if winner is None else f"{LETTERS[winner]} scored best"
    ending = f"{', '.join(compress(LETTERS, forfeits))} failed" if any(forfeits) else verdict
    return Played(winner, len(marks), ending, faults, forfeits, record, points, close)


def _excerpt(data: bytes) -> str:
    ellipsis = "…" if len(data) > EXCERPT else ""
    return f"{len(data):,} bytes\n{data[:EXCERPT].decode(errors='replace')}{ellipsis}"
