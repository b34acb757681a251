"""Ids and seeds, derived from what defines a thing so that every run agrees on them."""

import hashlib
import json


def identify(*definition: object) -> str:
    """A 128-bit id for JSON values."""
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:32]


def derive_seed(*definition: object) -> int:
    """A 60-bit seed that reveals nothing about the values it comes from."""
    return int(identify(*definition)[:15], 16)
