"""Comparing what was loaded from a sample with the sample's own text."""

import json


def holds_all_of(loaded, sample):
    """Whether writing it again keeps every stored value. It may add keys, in a newer format."""
    stored = json.loads(sample.read_text())
    del stored["format"]
    return _holds(json.loads(loaded.to_json()), stored)


def _holds(new, old):
    if isinstance(old, dict):
        return all(_holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(_holds(*two) for two in zip(new, old, strict=True))
    return new == old
