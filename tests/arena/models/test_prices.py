from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.agents.build import build_agent
from arena.entrant import Entrant, Limits, Price
from arena.errors import BadKey
from arena.models.model import CHAT, Model
from arena.transcript import Usage

USAGE = Usage(1000, 100, cache_read_tokens=600, cache_write_tokens=300)
SONNET = "anthropic/claude-sonnet-4-5"


def pricing(model, **more):
    return Model.of(Entrant(name="a", model=model, **more)).pricing


@pytest.mark.parametrize(
    ("model", "usage", "microdollars"),
    [
        (SONNET, USAGE, 100 * 3 + 600 * 0.3 + 300 * 3.75 + 100 * 15),
        (SONNET, replace(USAGE, long_cache_write_tokens=300), 100 * 3 + 600 * 0.3 + 300 * 6 + 100 * 15),
        ("openai/gpt-5.4", Usage(1000, 100, 600, reasoning_tokens=40), 400 * 2.5 + 600 * 0.25 + 100 * 15),
        ("openai/gpt-5.4", Usage(300_000, 100), 300_000 * 5 + 100 * 22.5),
        ("openai/gpt-5.4", Usage(1000, 100, tier="priority"), 1000 * 5 + 100 * 30),
        ("openrouter/anthropic/claude-sonnet-4.5", replace(USAGE, billed_usd="0.00123"), 1230),
        ("ollama/qwen3", USAGE, 0),
    ],
)
def test_listed_prices(model, usage, microdollars):
    assert pricing(model).cost(usage) == round(microdollars * 1000)


def test_an_entrants_own_price_comes_first():
    assert pricing("ollama/qwen3", price=Price(input=1, output=2)).cost(USAGE) == 1_200_000
    price = Price(input=1, output=2, cache_read=0.1, cache_write=2)
    assert pricing(SONNET, price=price).cost(USAGE) == (100 + 60 + 600 + 200) * 1000


@pytest.mark.parametrize("model", [SONNET, "anthropic/new"])
def test_a_price_with_no_cache_rates_takes_the_providers_proportions(model):
    assert pricing(model, price=Price(input=1, output=2)).cost(USAGE) == (100 + 60 + 375 + 200) * 1000


def test_where_those_are_unknown_it_asks():
    with pytest.raises(BadKey, match="cache_read"):
        pricing("openai/new", price=Price(input=1, output=2))


def test_with_the_users_own_key_openrouters_cost_is_only_a_fee():
    usage = {"prompt_tokens": 1, "cost": 0.01, "is_byok": True}
    assert CHAT.usage({"usage": usage}).billed_usd is None
    usage["cost_details"] = {"upstream_inference_cost": 0.2}
    assert CHAT.usage({"usage": usage}).billed_usd == "0.21"


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from([SONNET, "openai/gpt-5.4", "deepseek/deepseek-v4-pro", "gemini/gemini-2.5-pro"]),
    st.sampled_from([None, Price(input=1, output=2, cache_read=0.1, cache_write=3)]),
    st.builds(Usage, *[st.integers(0, 400_000)] * 6),
    st.integers(0, 100_000),
)
def test_no_usage_costs_more_than_its_bound(model, price, usage, spare):
    prices = pricing(model, price=price)
    long_cache = usage.long_cache_write_tokens > 0
    assert prices.cost(usage) <= prices.max_cost(usage.input_tokens + spare, usage.output_tokens, long_cache)


def test_the_max_cost_of_an_attempt():
    model = Model.of(Entrant(name="a", model=SONNET))
    call = (200_000 * 6 + 32_000 * 15) * 1000
    assert model.max_attempt_cost(Limits(steps=10)) == 11 * call
    assert model.max_attempt_cost(Limits(usd=1.0)) == 10**9 + 2 * call


@pytest.mark.parametrize(
    "model", ["openai/gpt-of-tomorrow", "openrouter/openrouter/auto", "openai-compatible/o3"]
)
def test_a_model_with_no_known_price_is_refused_under_a_dollar_limit(model):
    with pytest.raises(BadKey, match="no known price"):
        build_agent(Entrant(name="a", model=model, base_url="http://127.0.0.1:1/v1"), True, 0)


def test_fast_mode_is_reserved_for_whatever_the_service_tier():
    def max_cost(**params):
        return pricing("anthropic/claude-opus-5", params=params).max_cost(1000, 1000, False)

    assert max_cost(speed="fast", service_tier="auto") == max_cost(speed="fast") > max_cost()
