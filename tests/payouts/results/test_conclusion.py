"""Who leads, how sure that is, and who is the cheapest that is not clearly worse."""

import pytest

from arena.entrant import Entrant
from tests.tui import stock as stocks
from tui.results import Results


@pytest.fixture
def study(store, monkeypatch):
    """Each entrant has a mark for each $100 task: + if it passed, - if it failed, and ? if it is ungraded."""
    monkeypatch.setattr(stocks, "entrant", lambda name: Entrant(name=name, model="openai/gpt-5.4"))

    def study(**entrants):
        for name, (marks, cost) in entrants.items():
            for number, mark in enumerate(marks):
                stocks.Stock(store).job(name, f"t{number}", 100, {"+": True, "-": False}.get(mark), cost=cost)
        return Results(store)

    return study


def test_a_lead_within_noise_is_called_so_and_the_cheapest_of_the_close_ones_is_named(study):
    results = study(top=("++++++++", 1), near=("++++++--", 0.25), far=("--------", 0.01))
    [conclusion] = results.conclusions()
    assert conclusion.headline == "top earns the most, but its lead is within noise."
    assert (conclusion.is_clear, conclusion.cheapest) == (False, "near")
    text = " ".join(conclusion.sentences)
    assert "top minus near is $200" in text and "would settle it" in text
    assert "is near, at $2.00 for these tasks against $8.00" in text
    assert results.value().select("entrant", "standing", "cost_per_solved_usd", "on_frontier").rows() == [
        ("top", "leads", 1, True),
        ("near", "within noise", pytest.approx(2 / 6), True),
        ("far", "clearly worse", None, False),
    ]


@pytest.mark.parametrize(
    ("rival", "headline", "cheapest"),
    [
        ("--------", "top earns the most, by more than noise.", "top"),
        ("++++++++", "rival and top are level at the top.", "rival"),
        ("-???????", "top earns the most, but its lead is within noise.", "rival"),
    ],
)
def test_the_headline_follows_the_test_that_compare_makes(study, rival, headline, cheapest):
    [conclusion] = study(top=("++++++++", 1), rival=(rival, 0.5)).conclusions()
    assert (conclusion.headline, conclusion.cheapest) == (headline, cheapest)


def test_no_leader_is_named_while_ungraded_work_could_decide_it(study):
    [conclusion] = study(top=("++--", 1), rival=("+???", 1)).conclusions()
    assert conclusion.headline.startswith("No leader can be named yet") and conclusion.cheapest is None


def test_an_unknown_cost_is_never_the_cheapest(study):
    [conclusion] = study(top=("+++", 1), rival=("++-", None)).conclusions()
    assert conclusion.cheapest == "top" and "The cost of rival is not known." in conclusion.sentences[-1]


def test_one_entrant_has_no_conclusion(study):
    assert study(top=("++", 1)).conclusions() == []
