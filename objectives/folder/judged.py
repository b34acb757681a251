"""The objective that a judge.py makes: each seeded case is a game, which the better score wins."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import combinations

from arena.errors import UserError
from arena.files.tree import File, Tree, text_file
from arena.sandbox.interface import Sandbox
from arena.tournament.objective import MAX_PLAYERS, Game
from objectives.folder.base import TEMPLATES, FolderObjective, Unbuilt
from objectives.folder.judge import Fatal, JudgeSandbox, Raised
from objectives.folder.runner import Runner, RunOutput
from objectives.kit.results import LETTERS, Played, placing
from objectives.seating import by_side

NOISE = 2.0  # two timings further apart than this ratio are taken to differ for a reason
ROUNDING = 1e-13  # the same terms, summed in another order, may differ by this share
EXCERPT = 400  # characters of a case and of each answer that a replay shows

Span = tuple[float, float]  # the worst and the best merit that an answer may stand for; more is better
FAILURE = (-math.inf, -math.inf)


@dataclass(frozen=True)
class Mark:
    answer: RunOutput
    score: float | None = None
    near: Span = FAILURE  # with its time moved within the tolerance
    far: Span = FAILURE  # with its time moved as far as noise might
    raised: Raised | Fatal | None = None


class Solver:
    """A codebase, built and ready for cases."""

    def __init__(self, objective: FolderObjective, sandbox: Sandbox, codebase: Tree) -> None:
        self._settings, self._unbuilt = objective.settings, None
        try:
            codebase = objective.built(sandbox, codebase)
        except Unbuilt as error:
            self._unbuilt = str(error)
        # Restoring has a sandbox that never sees a case, so only the answer can carry one there.
        self._runner, self._restorer = (Runner(sandbox, codebase, self._settings) for _ in range(2))

    def answer(self, case: bytes) -> RunOutput:
        if self._unbuilt:
            return RunOutput(fault=self._unbuilt)
        answer = self._runner.run(str(self._settings.run), case)
        if answer.fault or not self._settings.restore:
            return answer
        back = self._restorer.run(self._settings.restore, answer.output)
        fault = back.fault or ("did not give the case back" if back.output != case else None)
        return RunOutput(
            answer.output, answer.cpu_seconds + back.cpu_seconds, fault and f"restoring {fault}", back.errors
        )

    def close(self) -> None:
        self._runner.close()
        self._restorer.close()


@dataclass(frozen=True)
class Judged(FolderObjective):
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
                # Back to back and in a random order, so that the machine's moods fall on all alike.
                order = random.Random(f"{seed} order").sample(sides, len(sides))
                answers = {side: solvers[side].answer(case) for side in order}
                marks = [self._mark(judge, answers[side]) for side in sides]
                self._suspect_judge(sandbox, judge, seed, case, marks)
                games.append([by_side(_played(case, marks, self.settings.seconds), sides)])
        return games

    def _mark(self, judge: JudgeSandbox, answer: RunOutput) -> Mark:
        if answer.fault:
            return Mark(answer)
        score, raised = None, None
        try:
            score = judge.score(answer.output, answer.cpu_seconds)
        except Raised as error:
            raised = error
        except Fatal as error:
            return Mark(replace(answer, fault="its answer brought the judge down"), raised=error)
        # Asking again with other times tells whether, and how much, this judge cares about the clock.
        merit = self._merit(score)
        far = _span([merit, *self._merits(judge, answer, NOISE)])
        if score is None:
            fault = (
                f"the judge rejected its answer: {raised.summary}" if raised else "its score is not a number"
            )
            return Mark(replace(answer, fault=fault), far=far, raised=raised)
        if far[0] == -math.inf and -math.inf in self._merits(judge, answer, 1):
            raise UserError(
                f"{judge.path}: score accepted an answer and then rejected it. "
                "It is called several times for a case, so it must not use up or change what `case` kept."
            )
        nearby = self._merits(judge, answer, 1 + self.settings.tolerance) if far[0] < far[1] else ()
        return Mark(answer, score, _span([merit, *filter(math.isfinite, nearby)]), far)

    def _merit(self, score: float | None) -> float:
        return -math.inf if score is None else score if self.settings.better == "higher" else -score

    def _merits(self, judge: JudgeSandbox, answer: RunOutput, ratio: float) -> Iterator[float]:
        """Had it been faster or slower. Two answers' spans overlap when their times are within the ratio."""
        for factor in (ratio**-0.5, ratio**0.5):
            try:
                yield self._merit(judge.score(answer.output, answer.cpu_seconds * factor))
            except Raised:
                yield -math.inf

    def _suspect_judge(
        self, sandbox: Sandbox, judge: JudgeSandbox, seed: int, case: bytes, marks: list[Mark]
    ) -> None:
        """A crash is an answer's fault only if the judge copes with another, if need be the starter's."""
        if any(mark.score is not None for mark in marks) or not any(map(_crashed, marks)):
            return
        with closing(Solver(self, sandbox, self.starter)) as starter:
            control = self._mark(judge, starter.answer(case))
        for mark in (*marks, control):
            if isinstance(mark.raised, Fatal) and control.score is None:
                raise mark.raised
        if isinstance(control.raised, Raised) and _crashed(control):
            raise UserError(
                f"{judge.path}: score crashed on every answer to case({seed}), the starter's too. "
                f"To turn an answer down, raise ValueError or return nan.\n{control.raised.traceback}"
            )


def _crashed(mark: Mark) -> bool:
    return not mark.raised.rejection if isinstance(mark.raised, Raised) else mark.raised is not None


def _span(merits: list[float]) -> Span:
    return min(merits), max(merits)


def _beats(one: Mark, other: Mark) -> bool:
    return one.near[0] > other.near[1] and not math.isclose(one.near[0], other.near[1], rel_tol=ROUNDING)


def _close(one: Mark, other: Mark, limit: float) -> bool:
    """Whether a timing's noise could have changed the order of these two."""
    if one.answer.fault and "timed out" in one.answer.fault:
        return other.answer.cpu_seconds * NOISE > limit and not other.answer.fault
    return one.far[0] < one.far[1] and one.far[0] <= other.far[1] and other.far[0] <= one.far[1]


def _played(case: bytes, marks: list[Mark], limit: float) -> Played:
    winner, points = placing(len(marks), lambda side, rival: _beats(marks[side], marks[rival]))
    close = [
        [side, rival]
        for (side, one), (rival, other) in combinations(enumerate(marks), 2)
        if _close(one, other, limit) or _close(other, one, limit)
    ]
    faults = [mark.answer.explained if mark.answer.fault else None for mark in marks]
    scores, pages, failed = [], [["The case", _excerpt(case)]], []
    for letter, mark, fault in zip(LETTERS, marks, faults, strict=False):
        score = "failed" if fault else f"{mark.score:.6g}"
        scores.append(f"{letter}: {score}, in {mark.answer.cpu_seconds:.3f} s")
        why = mark.raised.traceback if isinstance(mark.raised, Raised) else ""
        pages.append(
            [f"The answer of {letter}", "\n".join(filter(None, (fault, why, _excerpt(mark.answer.output))))]
        )
        failed += [letter] if fault else []
    record = {
        "scores": [mark.score for mark in marks],
        "private": pages,
        "frames": [["The scores", "\n".join(scores)]],
    }
    verdict = "level" if winner is None else f"{LETTERS[winner]} scored best"
    ending = f"{', '.join(failed)} failed" if failed else verdict
    return Played(
        winner, len(marks), ending, faults, [bool(fault) for fault in faults], record, points, close
    )


def _excerpt(data: bytes) -> str:
    return f"{len(data):,} bytes\n{data[:EXCERPT].decode(errors='replace')}{'…' * (len(data) > EXCERPT)}"
