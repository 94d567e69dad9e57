"""Has the rules read one job's documents.

Where there is much to read, child processes do it. They use all cores, and give a long list's memory back.
"""

from collections.abc import Sequence
from functools import partial

from extraction.models import Entry
from extraction.pipeline.estimates import SHORT_DOCUMENT
from extraction.pipeline.outcomes import Outcome
from extraction.pipeline.readers import Reader
from extraction.pipeline.reading_json import ReadingJson
from extraction.pipeline.reading_tasks import cache_key, plan_for
from extraction.pipeline.rule_reading import read_by_rules
from extraction.pipeline.settled_reading import settled_reading
from extraction.plan import Plan
from extraction.run_data import ReadingData
from host.limited import run_limited
from jobs.work import Work
from knowledge.contents import packed_forms
from knowledge.imports import READ_MEMORY_BYTES, READ_SECONDS
from knowledge.scope import not_available
from parsing.serialization import unpack
from providers.embeddings.choice import embedder_for, has_embedder

# A child takes as long to start as so many short documents take to read.
WORTH_A_CHILD = 80
# What a child may take beyond the parser's limits. A list needs a third of these bytes.
BYTES_A_CHARACTER, CHARACTERS_A_SECOND = 400, 10_000


class RuleBatch:
    def __init__(self, work: Work, entries: Sequence[Entry], reader: Reader) -> None:
        self._work, self._reader = work, reader
        self._packed = packed_forms([entry.document.content for entry in entries])
        self._in_child = ReadingData.of(work.run).progress.load >= WORTH_A_CHILD
        self._plans: dict[tuple[object, ...], tuple[Plan, str, str]] = {}

    def read(self, entry: Entry) -> Outcome:
        plan, _as_json, key = self._plan(entry)
        reading = None
        if self._takes_a_child(entry):
            reading = self._by_child(
                entry, "extraction.pipeline.rule_reading:read_packed", has_embedder(None)
            )
        if reading is None:
            embedder = partial(embedder_for, None, work=self._work)
            reading = ReadingJson.of(read_by_rules(unpack(self._form(entry), words=False), plan, embedder))
        return Outcome(entry, reading, key=key, fresh=True)

    def settle(self, entry: Entry) -> Outcome | None:
        """None if the model has to read it."""
        plan, _as_json, key = self._plan(entry)
        if self._takes_a_child(entry):
            reading = self._by_child(entry, "extraction.pipeline.settled_reading:settle_packed")
        else:
            reading = settled_reading(unpack(self._form(entry), words=False), plan)
        return Outcome(entry, reading, key=key, fresh=True) if reading else None

    def _form(self, entry: Entry) -> bytes:
        if (packed := self._packed.get(entry.content_id)) is None:
            raise not_available(entry.document_id)
        return packed

    def _takes_a_child(self, entry: Entry) -> bool:
        return self._in_child or entry.document.content.characters >= WORTH_A_CHILD * SHORT_DOCUMENT

    def _by_child(self, entry: Entry, function: str, *arguments: object) -> ReadingJson | None:
        characters = entry.document.content.characters
        reading: ReadingJson | None = run_limited(
            function,
            *(self._form(entry), self._plan(entry)[1], *arguments),
            seconds=READ_SECONDS + characters / CHARACTERS_A_SECOND,
            memory_bytes=READ_MEMORY_BYTES + characters * BYTES_A_CHARACTER,
        )
        return reading

    def _plan(self, entry: Entry) -> tuple[Plan, str, str]:
        """With its JSON and the cache key. Most entries have the same."""
        how = entry.state, entry.recheck, entry.in_full, *entry.unjudged
        if how not in self._plans:
            plan = plan_for(entry)
            self._plans[how] = plan, plan.model_dump_json(), cache_key(entry, self._reader)
        return self._plans[how]
