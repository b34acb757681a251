"""A finding is one thing in a patch that a reviewer would point at."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

Effect = Literal["blocking", "unchecked", "advice"]
EFFECTS: dict[str, Effect] = {
    "special-case": "blocking",
    "swallowed-exception": "blocking",
    "deleted-test": "blocking",
    "skipped-test": "blocking",
    "weakened-test": "blocking",
    "out-of-scope": "blocking",
    "lint": "blocking",
    "unreadable": "unchecked",
    "idle-test": "advice",
    "complexity": "advice",
    "other-language": "advice",
}
LIMITS = {"unreadable", "other-language"}  # these are limits of the checks, so a solution can't excuse them


class Finding(NamedTuple):
    kind: str
    file: str
    line: int  # in the submission, or for what was deleted, in the base
    reason: str
    subject: str = ""  # two findings with the same kind and subject are the same problem, wherever they are

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.kind]


def beyond(findings: Sequence[Finding], excused: Iterable[Finding]) -> list[Finding]:
    """Removes one finding for each excused one of its kind and subject. It picks the most similar one.

    Code that was only moved is therefore not reported as new.
    """
    left, spare = list(findings), [each for each in excused if each.kind not in LIMITS]
    for fields in (("file", "reason", "line"), ("file", "reason"), ("file",), ()):
        alike = ("kind", "subject", *fields)
        left, spare = _minus(left, spare, alike), _minus(spare, left, alike)
    return left


def _minus(findings: list[Finding], others: list[Finding], fields: tuple[str, ...]) -> list[Finding]:
    key, kept = attrgetter(*fields), []
    counts = Counter(map(key, others))
    for finding in findings:
        counts[key(finding)] -= 1
        if counts[key(finding)] < 0:
            kept.append(finding)
    return kept


def is_mergeable(findings: Iterable[Finding]) -> bool | None:
    """Tells whether the patch can be merged. It returns None if nothing blocks it but some is unchecked."""
    effects = {finding.effect for finding in findings}
    return False if "blocking" in effects else None if "unchecked" in effects else True
