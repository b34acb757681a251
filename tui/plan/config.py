"""Reads prizefight.toml, and checks all of it before anything runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from arena.agents.build import build_agent, priced_model
from arena.agents.interface import Agent
from arena.agents.program import Program, find_program
from arena.agents.recipes import recipe_named
from arena.entrant import Entrant, Limits
from arena.errors import BadKey, UserError, suggest
from arena.files.toml import Settings, TomlFile
from arena.ids import identify
from arena.models.model import Model
from arena.models.retry import RateLimiter
from arena.run.engine import RunSettings
from arena.store.attempts import finished_by_entrant, stored_entrants
from arena.store.database import Store
from arena.store.renames import with_stored_identity
from arena.store.runs import check_name_is_free, stored_runs
from arena.tournament.begun import BegunMatches
from arena.tournament.formats import Schedule
from arena.tournament.match import Match
from arena.tournament.schedule import Tournament, plan_tournament
from payouts.jobs.job import AgentJob
from payouts.jobs.reuse import with_stored_work
from payouts.jobs.schedule import Payouts, plan_jobs
from payouts.judging.panel import Panel, plan_panel
from payouts.judging.settings import Judge, ReviewSettings, check_criteria
from tui.plan.variants import read_prompts, with_own_material


class Config(Settings):
    seed: int = 1
    budget_usd: float | None = Field(None, gt=0, le=10**9)
    retry_minutes: float = Field(5.0, ge=0, le=10**4)
    limits: Limits = Limits()
    prompts: dict[str, str] = Field({})
    entrants: list[Entrant] = Field(min_length=1)
    tournament: Tournament | None = None
    payouts: Payouts | None = None
    judges: list[Judge] = Field([])
    review: ReviewSettings | None = None
    questions: Annotated[dict[str, str], AfterValidator(check_criteria)] = Field({})  # about transcripts

    def dollars_limited(self, entrant: Entrant) -> bool:
        return self.budget_usd is not None or entrant.own_limits(self.limits).usd is not None

    def run_settings(
        self, hidden: Iterable[Path], workers: int | None, build_agents: Callable[[], Mapping[str, Agent]]
    ) -> RunSettings:
        folders, retry_seconds = tuple(path.resolve() for path in hidden), self.retry_minutes * 60
        return RunSettings(folders, workers, build_agents, self.limits, self.budget_usd, retry_seconds)


@dataclass(frozen=True)
class Plan:
    file: TomlFile
    config: Config
    schedule: Schedule | None
    jobs: list[AgentJob]
    programs: dict[int, Program]  # by entrant's position
    panel: Panel | None = None
    name: str | None = None  # the name that the user gave the run
    fresh: str | None = None  # the run for which its attempts are made afresh

    @property
    def id(self) -> str:
        """Hashes the work, so that running the same plan again resumes the same run."""
        config, matches = self.config, self.matches
        paths = {"objectives", "opponents", "ratings", "human_scores"}
        tournament = config.tournament and config.tournament.model_dump(exclude=paths)
        rules = tournament, config.payouts and (config.payouts.format, config.payouts.confidence)
        sides = sorted({each.id for match in matches for each in (match.objective, *match.sides)})
        terms = matches[0].terms.definition if matches else None
        panel = self.panel
        judges = panel and (sorted(j.id for j in panel.judges), panel.rubrics, panel.settings.patches)
        return identify(rules, sides, terms, sorted(job.id for job in self.jobs), judges)

    def models(self) -> dict[str, Model]:
        """Return the model of each entrant and judge, by name."""
        models = {}
        for number, entrant in enumerate(self.config.entrants):
            if entrant.model:
                with self.file.at("entrants", number):
                    models[entrant.name] = priced_model(entrant, self.config.dollars_limited(entrant))
        for number, judge in enumerate(self.config.judges):
            with self.file.at("judges", number):
                models[judge.label] = priced_model(judge, self.config.budget_usd is not None)
        return models

    @property
    def matches(self) -> list[Match]:
        return self.schedule.matches if self.schedule else []

    def run_settings(self, workers: int | None) -> RunSettings:
        hidden = {self.file.path.parent, *(job.suite.folder for job in self.jobs)}
        hidden.update(self.schedule.secrets if self.schedule else ())
        return self.config.run_settings(hidden, workers, self.build_agents)

    def build_agents(self) -> dict[str, Agent]:
        """Return the agents by name. This step needs the keys, and its error names every missing one."""
        config, agents, limiters, faults = self.config, {}, dict[str, RateLimiter](), list[str]()
        build = partial(build_agent, retry_seconds=config.retry_minutes * 60, limiters=limiters)
        for number, entrant in enumerate(config.entrants):
            with _noted(faults), self.file.at("entrants", number):
                program = self.programs.get(number)
                agents[entrant.name] = build(entrant, config.dollars_limited(entrant), program=program)
        for number, judge in enumerate(config.judges):
            with _noted(faults), self.file.at("judges", number):
                agents[judge.label] = build(judge, config.budget_usd is not None)
        if faults:
            raise UserError("\n".join(faults))
        return agents


def build_agents_on_worker(name: Path, config: Config) -> dict[str, Agent]:
    """Use a cluster worker's own keys, and its own copy of each program, found from its current folder."""
    file = TomlFile(Path(name.name), "")
    found, programs = _find_programs(file, config)
    for number, (here, there) in enumerate(zip(found.entrants, config.entrants, strict=True)):
        if here.alias != there.alias:
            raise file.error(("entrants", number), f"{here.name}'s program differs here. Use the same one.")
    return Plan(file, config, None, [], programs).build_agents()


def load_plan(
    path: Path,
    store: Store | None = None,
    name: str | None = None,
    fresh: str | None = None,
    regrade: bool = False,
) -> Plan:
    """Plans a config's work, and finds the parts of it that the store holds under other ids."""
    if not path.exists():
        raise UserError(f"{path}: no such file. `prizefight init` writes one to start from.")
    file = TomlFile.read(path)
    config = file.parse(Config)
    first = dict[str, int]()
    for number, entrant in enumerate(config.entrants):
        if first.setdefault(entrant.name.casefold(), number) < number:
            hint = "Give each entrant its own name."
            raise file.error(("entrants", number, "name"), f"{entrant.name!r} is used twice. {hint}")
    if not config.tournament and not config.payouts:
        raise file.error((), "there is nothing to run. Add a [tournament] or a [payouts] section.")
    config, programs = _find_programs(file, config)
    config, schedule = _identify_entrants(file, config, store), None
    resumed = store.call(stored_runs).get(name) if store and name else None
    fresh = fresh or (resumed.fresh if resumed else None)
    if config.tournament:
        terms = config.tournament.terms(config.limits, config.seed, fresh)
        begun = store.call(BegunMatches.load) if store else BegunMatches()
        with file.at("tournament"):
            schedule = plan_tournament(config.tournament, config.entrants, terms, path.parent, begun)
    jobs = _jobs(file, config, config.payouts, fresh) if config.payouts else []
    jobs = store.call(with_stored_work, jobs, regrade) if store and jobs else jobs
    for number, program in programs.items():
        with file.at("entrants", number):
            program.check_hides({job.suite.folder for job in jobs})
    panel = plan_panel(file, config.judges, config.review, jobs)
    plan = Plan(file, config, schedule, jobs, programs, panel, name, fresh)
    if resumed:
        check_name_is_free(resumed, plan.id)
    return plan


def _identify_entrants(file: TomlFile, config: Config, store: Store | None) -> Config:
    """Reads the files that are part of each entrant's id, and follows its earlier names."""
    stored, entrants = store.call(stored_entrants) if store else [], dict[str, Entrant]()
    finished = store.call(finished_by_entrant) if store else {}
    with file.at():
        prompts = read_prompts(config.prompts, file.path.parent)
    for number, written in enumerate(config.entrants):
        with file.at("entrants", number):
            entrant = with_own_material(written, prompts, file.path.parent)
            entrant = with_stored_identity(entrant, stored, finished)
            if (other := entrants.setdefault(entrant.id, entrant)) is not entrant:
                problem = f"{other.name} and {entrant.name} would share the work of {entrant.first_name!r}"
                raise UserError(f"{problem}. Remove one, or give one a name that was never used.")
    return config.model_copy(update={"entrants": [*entrants.values()]})


def _find_programs(file: TomlFile, config: Config) -> tuple[Config, dict[int, Program]]:
    """A command-line agent's files are part of its identity, so they are read before any work is planned."""
    entrants, programs = list(config.entrants), {}
    for number, entrant in enumerate(config.entrants):
        if entrant.is_program:
            with file.at("entrants", number):
                programs[number] = program = find_program(entrant, file.path.parent)
                has_own = entrant.agent and "steps" not in config.limits.model_fields_set
                steps = recipe_named(str(entrant.agent)).steps if has_own else None
                entrants[number] = entrant.with_program(program.digest(), steps, program.version)
    return config.model_copy(update={"entrants": entrants}), programs


def _jobs(file: TomlFile, config: Config, payouts: Payouts, fresh: str | None) -> list[AgentJob]:
    try:
        return plan_jobs(payouts, file.path.parent, config.entrants, config.limits, config.seed, fresh)
    except BadKey as error:  # an error inside a suite already names its own file
        raise file.error(("payouts", error.key), str(error)) from None


@contextmanager
def _noted(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        faults.append(str(error))


def judge_settings(path: Path, name: str, hidden: Iterable[Path], workers: int) -> tuple[Judge, RunSettings]:
    """Finds one judge of a config, for `tasks check --judge`. It is asked under that config's budget."""
    if not path.exists():
        raise UserError(f"{path}: no such file. --judge names one of a config's [[judges]].")
    file = TomlFile.read(path)
    config = file.parse(Config)
    names = [judge.name for judge in config.judges]
    if name not in names:
        hint = suggest(name, names) if names else "Add [[judges]] to it."
        raise UserError(f"--judge: {path} has no judge {name!r}. {hint}")
    judge = config.judges[names.index(name)]
    with file.at("judges", names.index(name)):
        agent = build_agent(judge, config.budget_usd is not None, config.retry_minutes * 60)
    return judge, config.run_settings(hidden, workers, lambda: {judge.label: agent})


def writer_settings(path: Path | None, writer: Entrant, hidden: Iterable[Path], workers: int) -> RunSettings:
    """Puts the model of `tasks mine --model` under a config's budget, with the price that it has there."""
    config = TomlFile.read(path).parse(Config) if path else Config(entrants=[writer])
    listed = *config.entrants, *config.judges
    same = (each for each in listed if (each.model, each.base_url) == (writer.model, writer.base_url))
    priced = writer.model_copy(update={"price": next((each.price for each in same if each.price), None)})
    try:
        agent = build_agent(priced, config.budget_usd is not None, config.retry_minutes * 60)
    except BadKey as error:
        if error.key == "price":
            problem = f"--model: it has no known price, so the budget of {path} can't hold."
            raise UserError(f"{problem} List it there with a `price`, or name another --config.") from None
        raise UserError(f"--{error.key.replace('_', '-')}: {error}") from None
    return config.run_settings(hidden, workers, lambda: {writer.name: agent})
