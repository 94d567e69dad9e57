"""Digests by which a message is known again after a client has trimmed or reformatted it.

They are stored. After a change here, older conversations are taken for unknown ones.
"""

import hashlib
import html
import json
import re
import zlib
from collections.abc import Collection

from api.openai.request_body import ClientTurn, CompletionRequest

OPENING_LETTERS = 32
# This many phrase hashes are stored from a reply's start, from its end, and sampled across it.
SAMPLE = 24
LONGEST_COMPARED = 200_000
_THOUGHTS = re.compile(r"\A\s*<(details|think)\b.*?</\1>", re.S)
_MARKUP = re.compile(r"\]\([^)\s]{0,2000}\)?|</?[a-zA-Z][^<>]{0,2000}>")
_WORD = re.compile(r"[^\W_]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _digest(*values: object) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).hexdigest()


def request_of(turn: ClientTurn) -> str:
    files = [hashlib.blake2b(data).hexdigest() for _name, data in turn.files]
    return _digest(" ".join(turn.request.casefold().split()).rstrip(".!"), files)


def opening_of(text: str) -> str:
    return _digest("".join(_WORD.findall(text[:2000].casefold()))[:OPENING_LETTERS])


def fingerprint_of(request: CompletionRequest, idempotency_key: str) -> str:
    turns = [(request_of(turn), turn.reply) for turn in (*request.earlier, request.last)]
    return _digest(request.model, request.thread_id, request.system, turns, idempotency_key)


def _phrases(reply: str) -> list[int]:
    """Each run of three words, without markup and without the progress that a client shows as thoughts."""
    reply = _THOUGHTS.sub("", reply)
    if len(reply) > LONGEST_COMPARED:
        reply = f"{reply[: LONGEST_COMPARED // 2]} {reply[-LONGEST_COMPARED // 2 :]}"
    words = _WORD.findall(html.unescape(_MARKUP.sub(" ", reply)).casefold())
    starts = range(max(1, len(words) - 2) if words else 0)
    return [zlib.crc32(" ".join(words[start : start + 3]).encode()) for start in starts]


def _ids(reply: str) -> set[int]:
    """The ids in a reply's last links, which distinguish two otherwise equal replies."""
    return {zlib.crc32(found.encode()) for found in _UUID.findall(reply[-2000:])}


def marks_to_keep(reply: str) -> list[int]:
    phrases = _phrases(reply)
    return sorted({*phrases[:SAMPLE], *phrases[-SAMPLE:], *sorted(set(phrases))[:SAMPLE], *_ids(reply)})


def marks_in(reply: str) -> set[int]:
    return {*_phrases(reply), *_ids(reply)}


def overlap(kept: Collection[int], found: set[int]) -> float | None:
    """The fraction of our reply's phrase hashes in the client's copy. None if it is a different reply."""
    shared = len(found.intersection(kept))
    if 2 * shared < min(len(kept), len(found), SAMPLE):
        return None
    # One side is empty where the connection ended early, or the client keeps only the user's messages.
    return shared / len(kept) if kept else 0.0
