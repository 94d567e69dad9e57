"""Turns a text into a model's token ids, as its tokenizer.json says."""

import json
import math
from array import array
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import BPE

WORD_START = "▁"
UNKNOWN_PENALTY = 10.0
# No token is longer, so text beyond this many characters for each token is never reached.
CHARACTERS_PER_TOKEN = 24


def load_tokenizer(path: Path, longest: int) -> Callable[[str], list[int]]:
    """A function from a text to at most `longest` token ids, with the model's opening and closing ones."""
    description = json.loads(path.read_bytes())
    if _is_plain_unigram(description):
        encode = _Unigram(description).encode
    else:
        compiled = Tokenizer.from_file(str(path)).compile()

        def encode(text: str) -> list[int]:
            return list(compiled.encode(text, padding=None, truncation=None, encode_special_tokens=True).ids)

    def tokens(text: str) -> list[int]:
        ids = encode(text[: longest * CHARACTERS_PER_TOKEN].encode("utf-8", "replace").decode())
        return ids if len(ids) <= longest else [*ids[: longest - 1], ids[-1]]

    return tokens


def _is_plain_unigram(description: dict[str, Any]) -> bool:
    model, template = description["model"], (description.get("post_processor") or {}).get("single", [])
    return (
        model.get("type") == "Unigram"
        and model.get("unk_id") is not None
        and not model.get("byte_fallback")
        and "Metaspace" in json.dumps(description.get("pre_tokenizer"))
        and [next(iter(part)) for part in template] == ["SpecialToken", "Sequence", "SpecialToken"]
    )


class _Unigram:
    """A Unigram tokenizer: splits each word into its likeliest pieces, with the Viterbi algorithm.

    It is here to save memory. With the default model's 250,000 pieces, tokenizers 1.0 adds 350 MB to every
    web and worker process and this class 78 MB, for the same tokens. The library still normalises the text.
    """

    def __init__(self, description: dict[str, Any]) -> None:
        vocabulary, frame = description["model"]["vocab"], description["post_processor"]
        special = {token["id"] for token in description.get("added_tokens", []) if token["special"]}
        self._ids = {piece: number for number, (piece, _) in enumerate(vocabulary) if number not in special}
        self._scores = array("d", (score for _, score in vocabulary))
        self._longest = max(map(len, self._ids))
        self._unknown, self._unknown_score = (
            description["model"]["unk_id"],
            min(self._scores) - UNKNOWN_PENALTY,
        )
        self._opening, self._closing = (
            frame["special_tokens"][part["SpecialToken"]["id"]]["ids"] for part in frame["single"][::2]
        )
        # With one token for each byte, the ids are the bytes of the normalised text.
        spelling = BPE({f"<0x{byte:02X}>": byte for byte in range(256)}, [], byte_fallback=True)
        bare: dict[str, Any] = {
            **description,
            "added_tokens": [],
            "post_processor": None,
            "padding": None,
            "truncation": None,
        }
        bare["model"] = json.loads(Tokenizer(spelling).to_str())["model"]
        self._normaliser = Tokenizer.from_str(json.dumps(bare)).compile()
        self._pieces = lru_cache(maxsize=20_000)(self._split)

    def encode(self, text: str) -> list[int]:
        head, *words = bytes(self._normaliser.encode(text).ids).decode().split(WORD_START)
        ids = [*self._opening, *self._pieces(head)]
        for word in words:
            ids += self._pieces(WORD_START + word)
        return ids + self._closing

    def _split(self, word: str) -> tuple[int, ...]:
        # For each length of the word's beginning: its best score, and its last piece's start and id.
        best = [(0.0, 0, 0)] + [(-math.inf, 0, 0)] * len(word)
        for start in range(len(word)):
            for end in range(start + 1, min(len(word), start + self._longest) + 1):
                piece = self._ids.get(word[start:end])
                if piece is None and end > start + 1:
                    continue
                score = best[start][0] + (self._unknown_score if piece is None else self._scores[piece])
                if score > best[end][0]:
                    best[end] = (score, start, self._unknown if piece is None else piece)
        ids: list[int] = []
        end = len(word)
        while end:
            _, end, piece = best[end]
            if piece != self._unknown or ids[-1:] != [piece]:
                ids.append(piece)
        return tuple(reversed(ids))
