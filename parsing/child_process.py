"""What the limited child process does with a file. It does not import Django."""

import gc
from dataclasses import dataclass
from typing import Any

from parsing.formats.registry import read_file
from parsing.pieces import pieces_of
from parsing.serialization import pack
from parsing.values.text_search import fold


@dataclass(frozen=True)
class Parsed:
    packed: bytes
    folded_text: str
    media_type: str
    pages: int
    characters: int
    metadata: dict[str, Any]


def parse(path: str, name: str) -> Parsed:
    # A page makes thousands of objects and hardly a cycle, so the collector's usual pace only costs time.
    gc.set_threshold(50_000)
    document = read_file(path, name)
    packed, folded = pack(document), [fold(piece) for piece in pieces_of(document.text)]
    facts = document.media_type, len(document.pages), len(document.text), document.metadata
    del document  # Joining takes as much memory again.
    return Parsed(packed, " ".join(filter(None, folded)), *facts)
