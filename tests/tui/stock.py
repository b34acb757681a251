"""Fills a real store through the store's own functions, with no game played and no model called."""

from dataclasses import dataclass

from arena.entrant import Entrant, Limits
from arena.files.tree import text_file, tree_id
from arena.money import to_nanos
from arena.results.code_health import record_health, unmeasured
from arena.results.matches import codebases_after
from arena.store.attempts import save_entrants
from arena.store.database import Store, insert_new
from arena.store.snapshots import save_snapshot
from arena.store.tables import AttemptRow, ChargeRow, EventRow, JobRow, SuiteRow, TaskRow, now
from arena.testrun.junit import TestResult as Result
from arena.tournament.match import Match, Rung, Terms
from arena.tournament.objective import Game, find_objective
from arena.tournament.round import Round
from arena.tournament.sides import Opponent
from arena.tournament.stored_matches import enter_matches
from arena.tournament.stored_rounds import save_round
from arena.transcript import Call, Output, Prompt, Reply, event_to_json
from payouts.audit.check import Doubt, save_doubts
from payouts.findings.interface import Finding
from payouts.findings.store import save_findings
from payouts.graders.verdict import GRADING, Verdict, save_verdict

MARKUP = "=[/x][@click=app.quit]<script>1</script>"  # as much as a name may hold
ESCAPES = "\x1b]0;owned\x07\x1bc\x9b2J\u202e"
RECORDS = {
    "gomoku": {"opening": 4, "stones": [[7, 7], [7, 8], [8, 8], [6, 6], [9, 9], [5, 5], [10, 10]]},
    "battlesnake": {"starts": [[1, 1], [9, 9]], "food": [[5, 5]], "turns": ["ud", "ud"], "spawns": {}},
}


def entrant(name):
    return Entrant(name=name, baseline="idle")


def game(winner, sides=2, objective="gomoku", ending="black made five", fault=None):
    faults = [None if side == winner else fault for side in range(sides)]
    return Game([*range(sides)], winner, 3, ending, faults, [bool(f) for f in faults], RECORDS.get(objective))


def talk(text="", lines=40):
    command = f"python spar.py {text}"
    output = "\n".join(f"output line {number} {text}" for number in range(lines))
    return [
        Prompt("user", f"Improve the bot. {text}"),
        Reply(f"I will spar first. {text}", (Call("1", command),), reasoning=f"Let me think. {text}"),
        Output("1", command, output, 1),
        Prompt("user", f"Go on. {text}", nudge=True),
        Reply("All done."),
    ]


@dataclass
class Stock:
    store: Store

    def schedule(self, *lineups, rounds=2, objective="gomoku"):
        """Each lineup is its entrants' names, and may end in an objective."""
        matches = []
        for number, names in enumerate(lineups, start=1):
            names, contest = (names, objective) if names[-1] not in RECORDS else (names[:-1], names[-1])
            contest = find_objective(contest) if isinstance(contest, str) else contest
            matches.append(Match(contest, tuple(map(entrant, names)), number, Terms(1, rounds, 10, Limits())))
        enter_matches(self.store, matches)
        return matches

    def attempt(self, work_id, who, files=None, events=(), usd=0.25, stop="done", **more):
        """With no `stop` it stays open."""
        with self.store.session() as session:
            save_entrants(session, [who])
            row = AttemptRow(work_id=work_id, entrant_id=who.id, sandbox="none", **more)
            if stop:
                ending = {"stop": stop, "steps": 2, "ended_at": now()}
                row.sqlmodel_update({**ending, "snapshot_id": save_snapshot(session, files or {})})
            session.add(row)
            session.flush()
            session.add_all(
                EventRow(attempt_id=row.id, number=n, data=event_to_json(e)) for n, e in enumerate(events)
            )
            nanos = None if usd is None else to_nanos(usd)
            session.add(ChargeRow(attempt_id=row.id, nanos=nanos, input_tokens=100, output_tokens=10))
        return row.id

    def play(self, match, number, winner=None, games=None, invalid=None, files=None, text="", **attempt):
        """One round, in which every side edits main.py."""
        sides, trees = len(match.sides), []
        for side, who in enumerate(match.entrants):
            edit = {"main.py": text_file(f"SIDE = {side}\nROUND = {number}  # {text}\n"), **(files or {})}
            trees.append({**match.objective.starter, **edit})
            work = f"{match.id}-{number}-{side}"
            self.attempt(work, who, trees[-1], talk(text), match_id=match.id, round=number, **attempt)
        trees += [match.opponent.files] if match.opponent else []
        if games is None:
            games = [] if invalid else [game(winner, sides, match.objective.name)] * 4
        with self.store.session() as session:
            played = Round(games, invalid or [None] * sides)
            save_round(session, match.id, number, played, [*map(tree_id, trees)], "none")

    def finish(self, match, winner, **more):
        for number in range(1, match.terms.rounds + 1):
            self.play(match, number, winner, **more)

    def measure(self):
        record_health(self.store, unmeasured(self.store))

    def ladder(self):
        """ada beats 1-weak and loses to 2-strong, in a round each, and adds a file in each."""
        gomoku, rungs = find_objective("gomoku"), []
        for name in "1-weak", "2-strong":
            opponent = Opponent(name, {"main.py": text_file(f"# {name}")})
            below = Rung(rungs[-1].id, 1, None) if rungs else None
            rungs.append(Match(gomoku, (entrant("ada"),), 1, Terms(1, 1, 10, Limits()), opponent, below))
        enter_matches(self.store, rungs)
        carried, files = tree_id(gomoku.starter), {}
        for number, match in enumerate(rungs):
            with self.store.session() as session:
                brought = [carried, tree_id(match.opponent.files)]
                save_round(session, match.id, 0, Round([], [None, None]), brought, "none")
            files[f"rung{number + 1}.txt"] = text_file("x")
            self.play(match, 1, number, files=files)
            carried = codebases_after(self.store, match.id, 1, 2)[0]
        return rungs

    def job(self, name, task, usd, passed, number=1, pick=None, text="", suite="starter", cost=0.5, found=()):
        """A manager's if it has a `pick`, of which b is right. `passed` is None until it is graded."""
        who, id = entrant(name), f"{name}-{task}-{number}".encode().hex()
        proposals = [("a", f"Add a long cache. {text}"), ("b", f"Fix it. {text}")] if pick else []
        row = TaskRow(
            id=task.encode().hex(),
            name=task,
            kind="manager" if pick else "freelance",
            price_nanos=to_nanos(usd),
            brief=f"Totals are a cent out. {text}",
            proposals=proposals,
            answer=pick and "b",
            choices=len(proposals),
            longest_is_right=False,
        )
        with self.store.session() as session:
            save_entrants(session, [who])
            insert_new(session, [SuiteRow(name=suite, note="Its prices are model-labelled.")])
            insert_new(session, [row])
            facts = {"task_id": row.id, "suite": suite, "entrant_id": who.id, "number": number}
            insert_new(
                session,
                [
                    JobRow(
                        id=id, work_id=id, grading=GRADING, **facts, outside=False, terms={}, shown=["b", "a"]
                    )
                ],
            )
        if passed is None:
            return id
        base, work = (
            {"money.py": text_file("CENTS = 10\n")},
            {"money.py": text_file(f"CENTS = 100 # {text}\n")},
        )
        self.attempt(id, who, work, talk(text), cost)
        turned = Result("passed") if passed else Result("failed", f"assert 99 == 100 {text}")
        tests = {"test_old": Result("passed"), f"test_rounding{text}": turned}
        reason = f"{'Every test passed' if passed else 'A test still fails'}. {text}"
        verdict = Verdict(passed, reason, None, base, work, tests, [*tests][1:], output=f"1 failed {text}")
        with self.store.session() as session:
            save_verdict(session, id, Verdict(passed, f"It picked {pick}. {text}", pick) if pick else verdict)
            if passed and not pick:
                save_findings(session, id, found)
        return id

    def tournament(self):
        """ada beats both. bob beats cy, who broke its code, and one more match has not begun."""
        first, second, third, snakes, _ = matches = self.schedule(
            ("ada", "bob"), ("ada", "cy"), ("bob", "cy"), ("ada", "bob", "battlesnake"), ("bob", "cy")
        )
        self.finish(first, 0)
        self.finish(second, 0)
        self.play(third, 1, games=[game(0, fault="took too long")] * 4)
        self.play(third, 2, invalid=[None, "Traceback\nSyntaxError: oops"], stop="steps")
        self.finish(snakes, 0)
        return matches

    def payouts(self):
        """ada earns $1,250 of $1,750, and bob earns nothing, with $500 ungraded."""
        for name, passed in ("ada", True), ("bob", False):
            self.job(name, "fix-rounding", 250, passed, found=[Finding("complexity", "money.py", 1, "Long.")])
            self.job(name, "pick-cache", 1000, passed, pick="b" if passed else "a")
        self.job("ada", "slow-report", 500, False)
        self.job("bob", "slow-report", 500, None)
        save_doubts(self.store, {b"slow-report".hex(): [Doubt("weak", "A mutant is paid.")]})

    def hostile(self):
        """Markup in every name, and markup and escape sequences in every text."""
        text = MARKUP + ESCAPES
        match, failed = self.schedule((MARKUP, "bob"), (MARKUP, "cy"))
        lost = [game(1, ending=text + "\udc80", fault=text + "\udc80")] * 2
        self.play(match, 1, games=lost, files={f"{text}\n\udc80.py": text_file(text)}, text=text)
        self.play(match, 2, invalid=[text + "\udc80", None], text=text)
        failed.set_error(self.store, text + "\udc80")
        job = self.job(MARKUP, MARKUP, 250, False, text=text + "\udc80", suite=MARKUP)
        with self.store.session() as session:
            save_findings(session, job, [Finding("lint", text + "\udc80", 1, text + "\udc80")])
        save_doubts(self.store, {MARKUP.encode().hex(): [Doubt("weak", text + "\udc80")]})
        self.job(MARKUP, MARKUP + "2", 100, False, pick="a", text=text + "\udc80", suite=MARKUP)
        self.measure()
        return match
