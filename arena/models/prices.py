"""Works out what a call cost, and the most that a call can cost."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Protocol

from arena.entrant import Price
from arena.money import NANOS, to_nanos
from arena.transcript import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

HOURS_AHEAD = 48  # prices change with the date and the time of day
BOUND_TOKENS = 500  # a bound is for a multiple of this many input tokens, so that calls can share it


class Pricing(Protocol):
    """All amounts are in nanodollars."""

    @property
    def context_tokens(self) -> int | None: ...

    def cost(self, usage: Usage) -> int: ...

    def max_cost(self, input_tokens: int, output_tokens: int, long_cache: bool) -> int:
        """Returns the most that these tokens can cost. `long_cache` means a cache that lasts an hour."""


@dataclass(frozen=True)
class GivenPricing:
    price: Price
    context_tokens: int | None = None

    @property
    def _input_rates(self) -> tuple[float, ...]:
        rates = (self.price.input, self.price.cache_read, self.price.cache_write)
        return tuple(self.price.input if rate is None else rate for rate in rates)

    def cost(self, usage: Usage) -> int:
        read, written = _cached(usage)
        tokens = (usage.input_tokens - read - written, read, written, usage.output_tokens)
        rates = (Decimal(str(rate)) for rate in (*self._input_rates, self.price.output))
        return to_nanos(sum(n * rate for n, rate in zip(tokens, rates, strict=True)) / Decimal(10**6))

    def max_cost(self, input_tokens: int, output_tokens: int, long_cache: bool) -> int:
        highest = GivenPricing(Price(input=max(self._input_rates), output=self.price.output))
        return highest.cost(Usage(input_tokens, output_tokens))


@dataclass(frozen=True)
class ListedPricing:
    model: "ModelInfo"
    tier: str | None  # the service tier that the entrant asks for, such as "flex" or "fast"
    billed: bool  # whether a reply states what it cost
    _lists: dict[datetime, list["ModelPrice"]] = field(default_factory=dict, compare=False)  # by hour
    _bounds: dict[object, int] = field(default_factory=dict, compare=False)

    @property
    def context_tokens(self) -> int | None:
        return self.model.context_window

    def cost(self, usage: Usage) -> int:
        if self.billed and usage.billed_usd is not None:
            return to_nanos(Decimal(usage.billed_usd))
        return round(_price(self._prices(0, usage.tier or self.tier), usage))

    def max_cost(self, input_tokens: int, output_tokens: int, long_cache: bool) -> int:
        hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        tokens = math.ceil(input_tokens / BOUND_TOKENS) * BOUND_TOKENS
        if (key := (hour, tokens, output_tokens, long_cache)) not in self._bounds:
            usages = (
                Usage(tokens, output_tokens),
                Usage(tokens, output_tokens, 0, tokens, tokens * long_cache),
            )
            costs = (_price(prices, usage) for prices in self._upcoming(hour) for usage in usages)
            self._bounds[key] = math.ceil(max(costs))
        return self._bounds[key]

    def _upcoming(self, hour: datetime) -> list["ModelPrice"]:
        """Returns every price list that could apply to a call made in this hour."""
        if hour not in self._lists:
            lists: list[ModelPrice] = []
            for hours in range(HOURS_AHEAD):
                lists += [p for tier in {None, self.tier} if (p := self._prices(hours, tier)) not in lists]
            self._lists[hour] = lists
        return self._lists[hour]

    @property
    def cache_shares(self) -> tuple[float, float]:
        """Returns the prices of reading and writing the cache, as multiples of the input price."""
        plain = self.cost(Usage(1000, 0))
        read = self.cost(Usage(1000, 0, cache_read_tokens=1000))
        written = self.cost(Usage(1000, 0, cache_write_tokens=1000))
        return (read / plain, written / plain) if plain else (1, 1)

    def _prices(self, hours_ahead: int, tier: str | None) -> "ModelPrice":
        context = {"service_tier": tier, "speed": tier} if tier else None
        return self.model.get_prices(datetime.now(UTC) + timedelta(hours=hours_ahead), context)


def listed_pricing(price_list: str, name: str, tier: str | None) -> ListedPricing | None:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(name.lower(), None, price_list, None)
    except LookupError:
        return None
    pricing = ListedPricing(model, tier, billed=price_list == "openrouter")
    # The list also holds models with no prices, which it would count as free.
    return pricing if pricing.max_cost(0, 1000, False) or name.endswith(":free") else None


def _cached(usage: Usage) -> tuple[int, int]:
    """Returns the tokens read from and written to the cache. Together they never exceed the input."""
    read = min(usage.cache_read_tokens, usage.input_tokens)
    return read, min(usage.cache_write_tokens, usage.input_tokens - read)


def _price(prices: "ModelPrice", usage: Usage) -> Decimal:
    from genai_prices import Usage as Counts

    read, written = _cached(usage)
    counts = Counts(
        input_tokens=usage.input_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=min(usage.long_cache_write_tokens, written),
        output_tokens=usage.output_tokens,
        output_reasoning_tokens=min(usage.reasoning_tokens, usage.output_tokens),
    )
    return prices.calc_price(counts)["total_price"] * NANOS
