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
from extraction.plan import Plan
from extraction.run_data import ReadingData
from extraction.settings import settings_of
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
    def __init__(self, work: Work, entries: Sequence[Entry]) -> None:
        progress = ReadingData.of(work.run).progress
        self._work, self._reader = work, Reader(settings_of(work.run))
        self._packed = packed_forms([entry.document.content for entry in entries])
        self._in_child = progress.load >= WORTH_A_CHILD
        self._plans: dict[tuple[object, ...], tuple[Plan, str, str]] = {}

    def read(self, entry: Entry) -> Outcome:
        if (packed := self._packed.get(entry.content_id)) is None:
            raise not_available(entry.document_id)
        plan, as_json, key = self._plan(entry)
        reading: ReadingJson | None = None
        characters = entry.document.content.characters
        if self._in_child or characters >= WORTH_A_CHILD * SHORT_DOCUMENT:
            reading = run_limited(
                "extraction.pipeline.rule_reading:read_packed",
                *(packed, as_json, has_embedder(None)),
                seconds=READ_SECONDS + characters / CHARACTERS_A_SECOND,
                memory_bytes=READ_MEMORY_BYTES + characters * BYTES_A_CHARACTER,
            )
        if reading is None:
            embedder = partial(embedder_for, None, work=self._work)
            reading = ReadingJson.of(read_by_rules(unpack(packed, words=False), plan, embedder))
        return Outcome(entry, reading, key=key, fresh=True)

    def _plan(self, entry: Entry) -> tuple[Plan, str, str]:
        """With its JSON and the cache key. Most entries have the same."""
        how = entry.state, entry.recheck, entry.in_full, *entry.unjudged
        if how not in self._plans:
            plan = plan_for(entry)
            self._plans[how] = plan, plan.model_dump_json(), cache_key(entry, self._reader)
        return self._plans[how]
