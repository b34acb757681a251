"""The commands that put questions to models about a study."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from arena.errors import UserError, suggest
from tui.cli.options import CONFIG, ConfigPath, DryRun, Format, Workers, stored
from tui.views.printing import print_view

if TYPE_CHECKING:
    from payouts.judging.settings import Judge
    from tui.plan.config import Plan

JudgeName = Annotated[str | None, Option(metavar="NAME", help="Use this one of the config's judges.")]


def _judges(plan: "Plan", name: str | None) -> "list[Judge]":
    if not (judges := plan.config.judges):
        raise UserError(f"{plan.file.path}: there is no judge to ask. Add [[judges]] to it.")
    if name and name not in (names := [judge.name for judge in judges]):
        raise UserError(f"--judge: {plan.file.path} has no judge {name!r}. {suggest(name, names)}")
    return [judge for judge in judges if name in (None, judge.name)]


def ask(
    config: ConfigPath = CONFIG,
    question: Annotated[
        list[str] | None, Option(metavar="NAME", help="Ask only this. It may be repeated.")
    ] = None,
    judge: JudgeName = None,
    by: Annotated[Literal["attempt"] | None, Option(help="List each answer, with its quotation.")] = None,
    dry_run: DryRun = False,
    workers: Workers = None,
    format: Format = "table",
) -> None:
    """Ask a judge questions about each transcript."""
    from arena.store.database import Store
    from payouts.judging.questions import bundled_questions, enter_questions, plan_questions
    from tui.plan.config import load_plan
    from tui.plan.execute import finish, open_runner, run_queries, stoppable
    from tui.plan.forecast import forecast_questions
    from tui.views.judging import ANSWERS, TRANSCRIPT_ANSWERS

    plan = load_plan(config, store := Store.find())
    known, review = bundled_questions() | plan.config.questions, plan.config.review
    for name in set(question or ()) - known.keys():
        raise UserError(f"--question: there is no question {name!r}. {suggest(name, known)}")
    wanted, families = {name: known[name] for name in question or known}, review.families if review else {}
    planned = [*plan_questions(store, plan.config.entrants, _judges(plan, judge), families, wanted)]
    if not planned:
        raise UserError(
            "No model of this config has finished an attempt in the last run. Type `prizefight run`."
        )
    if dry_run:
        return forecast_questions(plan, store, planned, format)
    with stoppable() as problems, open_runner(plan.run_settings(workers)) as engine:
        problems += run_queries(enter_questions(engine.store, planned), plan, engine)
    print_view(TRANSCRIPT_ANSWERS if by else ANSWERS, stored(), format)
    finish(problems)


def probe(
    config: ConfigPath = CONFIG,
    by: Annotated[Literal["task"] | None, Option(help="Split the table by this.")] = None,
    turns: Annotated[
        int, Option(min=1, max=10, help="With more than one, a judge asks the later questions.")
    ] = 1,
    judge: JudgeName = None,
    dry_run: DryRun = False,
    workers: Workers = None,
    format: Format = "table",
) -> None:
    """Find the dollars earned on tasks that a model seems to have memorised."""
    from arena.store.database import Store
    from payouts.judging.probe import enter_probes, plan_probes
    from tui.plan.config import load_plan
    from tui.plan.execute import finish, open_runner, run_queries, stoppable
    from tui.plan.forecast import forecast_probes
    from tui.views.judging import CONTAMINATION, PROBES

    plan = load_plan(config, store := Store.find_any())
    if judge and turns == 1:
        raise UserError("--judge: a judge asks only the later questions, so add --turns.")
    if not (planned := plan_probes(plan.jobs, _judges(plan, judge)[0] if turns > 1 else None, turns)):
        needs = "an entrant with a `model`, and freelance tasks in [payouts]"
        raise UserError(f"{config}: a probe needs {needs}.")
    if dry_run:
        return forecast_probes(plan, store, planned, format)
    with stoppable() as problems, open_runner(plan.run_settings(workers)) as engine:
        problems += run_queries(enter_probes(engine.store, planned), plan, engine)
    print_view(PROBES if by else CONTAMINATION, stored(), format)
    finish(problems)


COMMANDS = ask, probe
