"""Tells models that are too small to be trusted with what the rules can plan or prove."""

import re

# A model of 1.7 billion parameters called rows a match that were none. See benchmarks.small_model.
LEAST_PARAMETERS = 3_000_000_000
# Not the size of one expert ("8x7b", "a3b"), nor a context length ("1m").
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+(?:[._]\d)?\d?)b|(\d{3})m)(?![a-z\d])")


def is_named_small(name: str) -> bool:
    """As "qwen2.5:1.5b" is. Servers do not tell a model's size, but open models have it in their names."""
    sizes = [
        float(billions.replace("_", ".")) * 1e9 if billions else int(millions) * 1e6
        for billions, millions in _SIZE.findall(name.lower())
    ]
    return bool(sizes) and max(sizes) < LEAST_PARAMETERS
