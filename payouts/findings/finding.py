"""One thing that a reviewer would point at."""

from collections import Counter
from collections.abc import Iterable, Sequence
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
LIMITS = {"unreadable", "other-language"}  # of the checks, which a solution can't excuse


class Finding(NamedTuple):
    kind: str
    file: str
    line: int  # in the submission, or for what was deleted, in the base
    reason: str
    subject: str = ""  # two findings of one kind and subject are the same deed, wherever they stand

    @property
    def effect(self) -> Effect:
        return EFFECTS[self.kind]


def beyond(findings: Sequence[Finding], excused: Iterable[Finding]) -> list[Finding]:
    """Each excused finding cancels one of its kind and subject: the most alike, so moved code is not new."""
    left, spare = list(findings), [each for each in excused if each.kind not in LIMITS]
    for fields in (("file", "reason", "line"), ("file", "reason"), ("file",), ()):
        alike = ("kind", "subject", *fields)
        left, spare = _less(left, spare, alike), _less(spare, left, alike)
    return left


def _less(findings: list[Finding], others: list[Finding], fields: tuple[str, ...]) -> list[Finding]:
    counts, kept = Counter(tuple(getattr(other, name) for name in fields) for other in others), []
    for finding in findings:
        counts[key := tuple(getattr(finding, name) for name in fields)] -= 1
        if counts[key] < 0:
            kept.append(finding)
    return kept


def is_mergeable(findings: Iterable[Finding]) -> bool | None:
    """None if nothing blocks the patch, but some of it could not be checked."""
    effects = {finding.effect for finding in findings}
    return False if "blocking" in effects else None if "unchecked" in effects else True
