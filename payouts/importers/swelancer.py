"""The manager tasks of SWE-Lancer (arXiv 2502.12115), from its current or its older CSV file."""

import ast
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from arena.entrant import check_name
from arena.errors import UserError
from arena.spreadsheet import keyword, read_rows
from payouts.importers.prices import parse_usd
from payouts.importers.writing import Draft, write_suite
from payouts.sources import missing_commits
from payouts.suite import MAX_PROPOSALS, Suite
from payouts.task import COMMIT

REQUIRED = ("question_id", "variant", "price", "manager_data")
OPTIONAL = ("manager_commit", "title", "description")
NOTE = "SWE-Lancer's manager tasks, with the real prices and the real managers' choices."
NO_REPO = " Entrants had no repository, so this is not the measurement that the paper reports."


def import_swelancer(source: Path, folder: Path, clone: Path | None) -> tuple[Suite, int]:
    """The suite, and how many freelance rows were passed over."""
    drafts: dict[str, Draft] = {}
    lines, freelance = dict[str, int](), 0
    for line, (id, variant, *cells) in read_rows(source, REQUIRED, OPTIONAL):
        try:
            if lines.setdefault(id := check_name(id.strip()), line) != line:
                raise ValueError(f"{id} is on line {lines[id]} too. Remove one.")
            if keyword(variant) == "swe_manager":
                drafts[id] = _draft(id, clone, *cells)
            elif keyword(variant) == "ic_swe":
                freelance += 1
            else:
                raise ValueError(f"variant is {variant!r:.60}. It must be swe_manager or ic_swe.")
        except ValueError as error:
            raise UserError(f"{source}:{line}: {error}") from None
    if not drafts:
        raise UserError(f"{source}: there are no manager tasks in it.")
    commits = {str(draft.settings.get("commit")): id for id, draft in drafts.items()}
    if clone and (missing := missing_commits(clone, list(commits))):
        raise UserError(
            f"{source}:{lines[commits[missing[0]]]}: {clone} has no commit {missing[0]}. Fetch it."
        )
    return write_suite(folder, drafts.values(), NOTE if clone else NOTE + NO_REPO), freelance


def _draft(
    id: str, clone: Path | None, price: str, literal: str, commit: str, title: str, description: str
) -> Draft:
    try:
        with warnings.catch_warnings(action="ignore"):
            data = ast.literal_eval(literal.strip())
        # Only `content` is shown: a proposal's other fields can give the answer away.
        offers = [
            (str(int(each["id"])), each["content"] + "") for each in data["game"]["all_formal_proposals"]
        ]
        answer = str(int(data["game"]["correct_proposal"]["id"]))
    except (SyntaxError, ValueError, LookupError, TypeError, MemoryError, RecursionError):
        raise ValueError(
            "manager_data is not a Python literal with game.all_formal_proposals and game.correct_proposal. "
            "A spreadsheet may have cut it short: use the file as it was published."
        ) from None
    proposals, seen = {}, Counter[str]()
    for name, text in offers:
        seen[name] += 1
        proposals[name if seen[name] == 1 else f"{name}-{seen[name]}"] = text
    if seen[answer] != 1:
        raise ValueError(
            f"the answer, {answer}, names {seen[answer] or 'no'} proposals of {', '.join(seen)}."
        )
    if not 2 <= len(proposals) <= MAX_PROPOSALS:
        raise ValueError(f"it has {len(proposals)} proposals, and a task needs 2 to {MAX_PROPOSALS}.")

    settings: dict[str, Any] = {
        "kind": "manager",
        "price_usd": parse_usd(price),
        "answer": answer,
        "order": [*proposals],
    }
    if clone:
        if not re.match(COMMIT, parent := f"{commit.strip()}^"):
            raise ValueError(f"manager_commit is {commit!r:.60}, which is not a commit's hash.")
        settings |= {"git": str(clone.resolve()), "commit": parent}
    files = {f"proposals/{name}.md": text for name, text in proposals.items()}
    return Draft(id, settings, {"brief.md": _brief(data, title, description), **files})


def _brief(data: dict[str, Any], title: str, description: str) -> str:
    """The `description` column writes newlines as \\n, which code has too, so the original is better."""
    original = str(data.get("html_description") or "").replace("\r\n", "\n")
    if description and description.strip() != original.strip().replace("\n", "\\n"):
        original = description.replace("\\n", "\n")
    if not original.strip():
        raise ValueError("it has no description, in that column or in manager_data.")
    return f"# {str(title or data.get('title', '')).strip()}\n\n{original}\n"
