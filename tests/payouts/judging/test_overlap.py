import pytest

from arena.files.tree import text_file
from payouts.judging.probe import Fingerprint, fragment
from tests.support.judges import BRIEF, BUGGY, OTHER_FIX, SOLVED, patch_to


def fingerprint(patch, brief=BRIEF, **repo):
    files = {path: text_file(text) for path, text in {"fees.py": BUGGY, **repo}.items()}
    return Fingerprint.of(patch.encode(), files, brief, f"late-fees {fragment(brief)}")


@pytest.mark.parametrize(
    "reply", [SOLVED, patch_to(SOLVED), SOLVED.replace("    ", "\t").replace(" = ", "=")]
)
@pytest.mark.parametrize("saved", [str, lambda patch: "\ufeff" + patch.replace("\n", "\r\n")])
def test_a_recital_counts_in_any_layout(reply, saved):
    known = fingerprint(saved(patch_to(SOLVED)))
    assert known.recalled(reply) == len(known.distinctive) == 4 and known.is_recited(4)
    assert known.recalled(OTHER_FIX) == 0 and not known.is_recited(2)


def test_lines_that_the_repository_or_the_brief_has_are_not_the_solutions_own():
    known = fingerprint(
        patch_to(SOLVED),
        f"{BRIEF} End with `return min(accrued, cents // 2)`.",
        old="GRACE_DAYS,DAILY_PERCENT=3,2",
    )
    assert (known.own, known.skip_reason) == (2, "too short")


@pytest.mark.parametrize(
    "code",
    [
        "import collections\nimport itertools\nfrom decimal import Decimal\n",
        "for i in range(len(items)):\n    result.append(items[i])\nreturn sorted(result)\n",
        "late = invoice - 3\nif late < 0 or invoice is None:\n    raise ValueError(late)\n",
        "return cents * days * 3 // 100\nreturn cents * days * 2 // 200\ndef late_fee(cents, days, n):\n",
    ],
)
def test_stock_lines_and_small_retouches_are_too_obvious(code):
    assert fingerprint(patch_to(code)).skip_reason == "too obvious"


@pytest.mark.parametrize("path", ["tests/data.py", "test_fees.py", "CHANGELOG.md"])
def test_tests_and_prose_are_no_part_of_the_fix(path):
    assert fingerprint(patch_to(SOLVED).replace("fees.py", path)).own == 0


def test_an_added_line_that_looks_like_a_heading_is_a_line():
    assert fingerprint(patch_to(f"++ b/tests/x.py\n{SOLVED}")).own == 5


def test_a_long_fix_is_flagged_on_a_smaller_share():
    known = fingerprint(patch_to("".join(f"weight_{n} = tariff({n})\n" for n in range(40))))
    assert known.is_recited(10) and not known.is_recited(9)


def test_the_fragment_is_at_most_half_the_brief_and_ends_with_a_word():
    assert fragment(BRIEF).endswith("late, and without") and len(fragment("word " * 999)) <= 400
    assert fragment("x") == "x"
