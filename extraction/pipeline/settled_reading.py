"""Finds out, without a model, whether one would be asked about a document. It may run in a child process."""

from contextlib import suppress

from extraction.llm.reader import ModelReader
from extraction.pipeline.reading_json import ReadingJson
from extraction.pipeline.rule_reading import completed, received
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.part_readings import parts_to_read, read_parts
from parsing.document import ParsedDocument


class _ModelNeeded(Exception):
    pass


def _settled_part(document: ParsedDocument, plan: Plan) -> Reading:
    reader = ModelReader(document, plan)
    if not reader.is_settled():
        raise _ModelNeeded
    return reader.by_rules


def settled_reading(document: ParsedDocument, plan: Plan) -> ReadingJson | None:
    """The rules' reading, if it is proved and leaves nothing to a model. For a plan with no open question."""
    parts = parts_to_read(document, plan)
    with suppress(_ModelNeeded):
        return ReadingJson.of(completed(read_parts(parts, plan, _settled_part), document, plan))
    return None


def settle_packed(packed: bytes, plan: str) -> ReadingJson | None:
    return settled_reading(*received(packed, plan))
