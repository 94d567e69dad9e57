"""Reads one document by rules, in a worker's thread or in a child process. It does not import Django."""

import gc
from collections.abc import Callable
from functools import lru_cache, partial

from extraction.document.nesting import with_parents
from extraction.document.provenance import with_layouts
from extraction.pipeline.likeness import add_likeness, topics_of, uncertain_records
from extraction.pipeline.reading_json import ReadingJson
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.meanings import GetEmbedder
from extraction.rules.part_readings import parts_to_read, read_parts
from extraction.rules.reader import read_document
from parsing.document import ParsedDocument
from parsing.serialization import unpack

_plan_from: Callable[[str], Plan] = lru_cache(maxsize=8)(Plan.model_validate_json)


class _EmbedderNeeded(Exception):
    pass


def completed(reading: Reading, document: ParsedDocument, plan: Plan) -> Reading:
    """With what is worked out alike for every reader."""
    return with_layouts(with_parents(reading, document), document, plan)


def read_by_rules(document: ParsedDocument, plan: Plan, get_embedder: GetEmbedder) -> Reading:
    # While the parts are held, all steps share what is worked out about them.
    parts = parts_to_read(document, plan)
    reading = read_parts(parts, plan, partial(read_document, embedder=get_embedder))
    if (records := uncertain_records(reading, plan)) and (embedder := get_embedder()):
        add_likeness(records, plan, embedder)
    return completed(reading, document, plan)


def received(packed: bytes, plan: str) -> tuple[ParsedDocument, Plan]:
    """What a child process was sent."""
    # A reading makes many objects and hardly a cycle, so the collector's usual pace only costs time.
    gc.set_threshold(50_000)
    return unpack(packed, words=False), _plan_from(plan)


def read_packed(packed: bytes, plan: str, has_embedder: bool) -> ReadingJson | None:
    """The child's side. None if it takes the embedding model, which only the worker loads."""

    def no_embedder() -> None:
        if has_embedder:
            raise _EmbedderNeeded

    try:
        if topics_of(_plan_from(plan)):
            no_embedder()  # Rather now than after all the rows are read.
        reading = read_by_rules(*received(packed, plan), no_embedder)
    except _EmbedderNeeded:
        return None
    return ReadingJson.of(reading)
