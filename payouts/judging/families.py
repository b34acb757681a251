"""Works out which family a model belongs to, which means who made it."""

import re
from difflib import get_close_matches

from arena.entrant import Entrant
from arena.models.model import PROVIDERS
from payouts.judging.outcomes import SAME_FAMILY, UNKNOWN

# The model's name decides its family, because a router or a local server can serve anybody's model.
NAMES = {
    "anthropic": r"claude|sonnet|opus|haiku",
    "openai": r"(chat)?gpt(?!q)|codex|o[1-9](?![a-z\d])",
    "google": r"gemini|[a-z]*gemma",
    "deepseek": r"r1(?![a-z\d])",
    "alibaba": r"[a-z]*qwen|qwq",
    "meta": r"(code|tiny)?llama(?![._-]?cpp)",
    "mistral": r"(mi[sx]|code[s]|dev[s]|magis|minis|pix)tral",
    "xai": r"x-ai|grok",
    "moonshot": r"moonshotai|kimi",
    "zhipu": r"z-ai|zai(?![a-z])|(chat)?glm",
    "microsoft": r"phi(?![a-z])",
    "minimax": r"abab",
    "cohere": r"command-[ar](?![a-z])",
    "nvidia": r"nemotron",
    "amazon": r"nova-(micro|lite|pro|premier)",
    "ibm": r"granite",
    "allenai": r"olmo",
    "huggingface": r"smollm",
}
PATTERNS = {family: re.compile(rf"(?<![a-z])({family}(?![a-z])|{names})") for family, names in NAMES.items()}
NONE = "none"  # the family of work that no model helped with


def _named_in(text: str) -> set[str]:
    return {family for family, pattern in PATTERNS.items() if pattern.search(text.casefold())}


def check_family(family: str) -> str:
    """Refuses a misspelt family. It would match no judge, so a judge could score its own family unnoticed."""
    family = family.strip().casefold()
    if not family:
        raise ValueError(f'give the model\'s maker, such as "anthropic", or "{NONE}".')
    if not _named_in(family) and (close := get_close_matches(family, NAMES, n=1, cutoff=0.8)):
        raise ValueError(f"there is no family {family!r}. Did you mean {close[0]!r}?")
    return family


def stated_families(family: str | None) -> set[str]:
    return _named_in(family) or {family} if family else set()


def families_of(entrant: Entrant, stated: str | None) -> set[str]:
    """Returns the model's families, or none if they are unknown. A distilled model has two."""
    if entrant.baseline:
        return {NONE}
    provider, _, name = (entrant.model or "").partition("/")
    # With a custom address, the provider's name only says which API format is used.
    maker = PROVIDERS[provider].price_list if provider in PROVIDERS and not entrant.base_url else None
    return _named_in(f"{name} {maker or ''}") | stated_families(stated)


def model_name(entrant: Entrant) -> str:
    """Returns the model's name without the provider, and without a router's folder and tag."""
    return (entrant.model or "").rpartition("/")[2].partition(":")[0].casefold()


def conflict(judge: Entrant, judge_family: str | None, model: str, families: set[str]) -> str | None:
    """Says why a judge may not be asked about the work of a model, if it may not."""
    is_related = model == model_name(judge) or families & families_of(judge, judge_family) - {NONE}
    return SAME_FAMILY if is_related else None if families else UNKNOWN
