"""An objective with a judge.py. Each seeded case is a game, and the better score wins it."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Any

from arena.errors import InfrastructureError, UserError
from arena.files.tree import File, Tree, overlay, text_file
from arena.guest.channel import OK, decode, method_call
from arena.guest.connection import GuestLost
from arena.guest.trees import pack
from arena.sandbox.interface import GUEST_PATH, ROOT, Sandbox, Spec, share_code
from arena.stats.scale import Scale
from arena.tournament.objective import MAX_PLAYERS, Game
from objectives.folder.base import TEMPLATES, BuildFailed, CommandRunner, FolderObjective, RunOutput
from objectives.folder.contents import Contents, Manifest
from objectives.kit.results import LETTERS, Played, placing
from objectives.seating import by_side

JUDGE_GUEST = "objectives.kit.judge"
PYTHON_ONLY = "objectives/kit/python_only"
JUDGE_SECONDS = 600  # the longest that one call of the judge may take
NOISE = 2.0  # if two timings differ by more than this ratio, the difference is taken to be real
ROUNDING = 1e-13  # the same terms, summed in another order, may differ by this share
EXCERPT = 400  # a replay shows this many bytes of a case and of each answer

Span = tuple[float, float]  # the worst and the best merit that an answer may have. A higher merit is better
FAILURE = (-math.inf, -math.inf)


@dataclass(eq=False)
class JudgeRaised(Exception):
    """A function in judge.py raised an exception."""

    summary: str  # entrants see only this, because the exception's message may quote the answer
    traceback: str
    rejection: bool  # judges reject an answer with this kind of exception
    bug: bool  # no answer can be blamed for this kind of exception


class JudgeLost(InfrastructureError):
    """The judge's process has died or hung."""


class JudgeLostTwice(JudgeLost):
    """The judge was lost twice on the same answer. A new judge is ready for the next answer."""


class JudgeSandbox:
    def __init__(self, sandbox: Sandbox, contents: Contents) -> None:
        self.path, self._sandbox, self._contents = contents.folder / "judge.py", sandbox, contents
        self._start()

    def _start(self) -> None:
        memory_mb = max(self._contents.settings.memory_mb, Spec.memory_mb)
        spec = Spec(memory_mb, shared=share_code("objectives/kit"))
        self._connection = self._sandbox.start(JUDGE_GUEST, spec)
        try:
            self._ask("load", pack(self._contents.judge_files))
        except JudgeRaised as raised:
            self.close()
            raise UserError(f"{self.path} did not load:\n{raised.traceback}") from None

    def case(self, seed: int) -> bytes:
        try:
            self._seed, self._case = seed, self._ask("case", seed=seed)[1]
        except JudgeRaised as raised:
            raise UserError(f"{self.path}: case({seed}) failed:\n{raised.traceback}") from None
        return self._case

    def score(self, output: bytes, cpu_seconds: float) -> float | None:
        """Scores an answer to the last case, or returns None if the score is not a finite number."""
        for _ in range(2):  # one lost sandbox may not be the answer's fault
            try:
                score: float | None = self._ask("score", output, cpu_seconds=cpu_seconds)[0]
                return score
            except JudgeRaised as raised:
                if raised.bug:
                    raise UserError(f"{self.path}: score has a bug:\n{raised.traceback}") from None
                raise
            except JudgeLost:
                self._start()
                if self._case != self.case(self._seed):
                    raise
        raise JudgeLostTwice(f"{self.path} crashed or hung, so the round was not scored.")

    def _ask(self, method: str, payload: bytes = b"", **fields: object) -> tuple[Any, bytes]:
        try:
            tag, body = self._connection.ask(*method_call(method, payload, **fields), JUDGE_SECONDS)
        except GuestLost:
            raise JudgeLost(f"{self.path} crashed or hung, so the round was not scored.") from None
        if tag != OK:
            raise JudgeRaised(**decode(body)[0])
        return decode(body)

    def close(self) -> None:
        self._connection.close()


@dataclass(frozen=True)
class ScoredAnswer:
    answer: RunOutput
    score: float | None = None
    near: Span = FAILURE  # its merits if its time changes within the tolerance
    far: Span = FAILURE  # its merits if its time changes as much as noise might change it
    raised: JudgeRaised | JudgeLostTwice | None = None


def _restricted(settings: Manifest, hook_folder: str) -> Manifest:
    """Makes the commands enforce `python_only`."""
    start = f"export PYTHONPATH={hook_folder} PRIZEFIGHT_PACKAGES='{' '.join(settings.packages)}'\n"
    commands = {"run": settings.run, "restore": settings.restore} if settings.python_only else {}
    return settings.model_copy(update={key: start + command for key, command in commands.items() if command})


class Solver:
    """Builds a codebase, and runs it on cases."""

    def __init__(self, objective: FolderObjective, sandbox: Sandbox, codebase: Tree) -> None:
        self._settings = _restricted(objective.settings, f"{GUEST_PATH}/{PYTHON_ONLY}")
        self._build_error = None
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


class JudgedObjective(FolderObjective):
    @property
    def players(self) -> range:
        return range(2, (self.settings.max_players or MAX_PLAYERS) + 1)

    def seatings(self, players: int) -> int:
        return 1

    @property
    def scale(self) -> Scale:
        return Scale(self.settings.better == "higher", self.settings.log_scale)

    @property
    def reference(self) -> Tree | None:
        return overlay(self.starter, self.contents.reference) if self.contents.reference else None

    @property
    def extras(self) -> Mapping[str, Tree]:
        practice = super().extras.get("/practice", {})
        if "judge.py" not in practice:
            return super().extras
        settings = _restricted(self.settings, "/practice/python_only")
        tools = {
            "spar.py": File((TEMPLATES / "practice.py.txt").read_bytes()),
            "spar.json": text_file(settings.model_dump_json(exclude={"repo"})),
        }
        if settings.python_only:
            tools["python_only/sitecustomize.py"] = File(
                (ROOT / PYTHON_ONLY / "sitecustomize.py").read_bytes()
            )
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
                results = [self._score(judge, answers[side]) for side in sides]
                self._check_judge(sandbox, judge, seed, case, results)
                games.append([by_side(_played(case, results, self.settings), sides)])
        return games

    def _score(self, judge: JudgeSandbox, answer: RunOutput) -> ScoredAnswer:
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
            rejected = raised and f"the judge rejected its answer: {raised.summary}"
            fault = rejected or "its score is not a number"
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
        self, sandbox: Sandbox, judge: JudgeSandbox, seed: int, case: bytes, results: list[ScoredAnswer]
    ) -> None:
        """A crash is an answer's fault only if the judge can score another answer, or else the starter's."""
        if any(scored.score is not None for scored in results) or not any(map(_crashed, results)):
            return
        with closing(Solver(self, sandbox, self.starter)) as starter:
            control = self._score(judge, starter.answer(case))
        for scored in (*results, control):
            if isinstance(scored.raised, JudgeLostTwice) and control.score is None:
                raise scored.raised
        if isinstance(control.raised, JudgeRaised) and _crashed(control):
            raise UserError(
                f"{judge.path}: score crashed on every answer to case({seed}), the starter's too. "
                f"To reject an answer, raise ValueError or return nan.\n{control.raised.traceback}"
            )


def _crashed(scored: ScoredAnswer) -> bool:
    raised = scored.raised
    return not raised.rejection if isinstance(raised, JudgeRaised) else raised is not None


def _span(merits: list[float]) -> Span:
    return min(merits), max(merits)


def _beats(one: ScoredAnswer, other: ScoredAnswer, tolerance: float) -> bool:
    worst, best = one.near[0], other.near[1]
    return worst > best and not math.isclose(worst, best, rel_tol=max(tolerance, ROUNDING))


def _close(one: ScoredAnswer, other: ScoredAnswer, limit: float) -> bool:
    """Says whether timing noise could have changed the order of these two."""
    if one.answer.fault and "timed out" in one.answer.fault:
        return other.answer.cpu_seconds * NOISE > limit and not other.answer.fault
    return one.far[0] < one.far[1] and one.far[0] <= other.far[1] and other.far[0] <= one.far[1]


def _played(case: bytes, results: list[ScoredAnswer], settings: Manifest) -> Played:
    limit, tolerance = settings.seconds, settings.score_tolerance
    winner, points = placing(
        len(results), lambda side, rival: _beats(results[side], results[rival], tolerance)
    )
    close = [
        [side, rival]
        for (side, one), (rival, other) in combinations(enumerate(results), 2)
        if _close(one, other, limit) or _close(other, one, limit)
    ]
    faults = [scored.answer.failure for scored in results]
    lines, pages = [], [["The case", _excerpt(case)]]
    for letter, scored, fault in zip(LETTERS, results, faults, strict=False):
        score = "failed" if fault else f"{scored.score:.6g}"
        lines.append(f"{letter}: {score}, in {scored.answer.cpu_seconds:.3f} s")
        traceback = scored.raised.traceback if isinstance(scored.raised, JudgeRaised) else ""
        page = "\n".join(filter(None, (fault, traceback, _excerpt(scored.answer.output))))
        pages.append([f"The answer of {letter}", page])
    frames, forfeits = [["The scores", "\n".join(lines)]], [bool(fault) for fault in faults]
    record = {"scores": [scored.score for scored in results], "private": pages, "frames": frames}
    verdict = "level" if winner is None else f"{LETTERS[winner]} scored best"
    ending = f"{', '.join(compress(LETTERS, forfeits))} failed" if any(forfeits) else verdict
    return Played(winner, len(results), ending, faults, forfeits, record, points, close)


def _excerpt(data: bytes) -> str:
    ellipsis = "…" if len(data) > EXCERPT else ""
    return f"{len(data):,} bytes\n{data[:EXCERPT].decode(errors='replace')}{ellipsis}"
