"""An extraction, the answers that it spans, its documents and rows, and what is kept to save work.

All that is made from a document points to its content, and goes with it. Read rows through
`extraction.pipeline.visible_rows`, which applies a scope.
"""

from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models import Thread
from extraction.plan import Plan
from extraction.records import Reading, Record
from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import BulkTenantModel, TenantModel


class Extraction(TenantModel):
    """One plan and its documents. A follow-up that changes the plan makes a new one of the same `origin`."""

    # None for a saved table's.
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="extractions")
    # The first extraction in a chain of follow-ups; None for that one itself.
    origin = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # The extraction before it, if that differs only in its columns and has the rows to build on.
    extends = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    request = models.TextField()
    plan_data = models.JSONField()
    # The collections that a `#reference` narrowed the scope to; None without one.
    references = models.JSONField(null=True)
    # The collections of its documents. Losing one of them ends the extraction.
    collections = models.JSONField(default=list)
    # How many readable documents were selected, and the highest position whose turn has come.
    total = models.PositiveIntegerField(default=0)
    reached = models.PositiveIntegerField(default=0)
    # The position of each part's last document, fixed when the parts are offered.
    part_ends = models.JSONField(default=list)
    # False once a new request has replaced it, or it has ended with a notice.
    current = models.BooleanField(default=True)

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.plan_data)

    @property
    def chain_id(self) -> int:
        """The same for a request and all its follow-ups."""
        return self.origin_id or self.pk


class Answer(TenantModel):
    """What one run did for an extraction."""

    class Kind(models.TextChoices):
        # Nothing is extracted: a greeting, a refusal, or the plan is not made yet.
        WORDS = "words"
        TABLE = "table"
        # Over the limit of files or minutes: a sample and an offer.
        SAMPLE = "sample"
        TOO_MANY = "too_many"

    run = models.OneToOneField(Run, models.CASCADE, related_name="extraction_answer")
    extraction = models.ForeignKey(Extraction, models.CASCADE, null=True, related_name="answers")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.WORDS)
    # Counts and codes for the summary: `extraction.facts.Facts`. No names and no values.
    facts = models.JSONField(default=dict)
    # As it was answered, so that documents that have gone since are missed.
    documents = models.PositiveIntegerField(default=0)
    finished = models.PositiveIntegerField(default=0)


class Entry(BulkTenantModel):
    """One selected document and what became of it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ROWS = "rows"
        NO_ROWS = "no_rows"
        SKIPPED = "skipped"
        FAILED = "failed"

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="entries")
    # The answer that reads it; None until its turn has come.
    answer = models.ForeignKey(Answer, models.CASCADE, null=True, related_name="entries")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    # From 1, in path order; 0 for a document that could not be imported.
    position = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # Why it failed or was skipped, in the language of the request.
    reason = models.TextField(blank=True)
    # The `Reading` without its records, which are the rows.
    reading_data = models.JSONField(null=True)
    row_count = models.PositiveIntegerField(default=0)
    partial = models.BooleanField(default=False)
    # Read it whole, however long it is.
    in_full = models.BooleanField(default=False)
    # The selection could not vouch for it, so its years and names are judged as conditions.
    recheck = models.BooleanField(default=False)
    # The texts of the conditions that test a corrected value. The table judges them, not the reader.
    unjudged = ArrayField(models.TextField(), default=list, db_default=[])
    # A later answer has read the document again.
    superseded = models.BooleanField(default=False)
    # The columns that have yet to be read and merged into the document's rows.
    unread_columns = ArrayField(models.TextField(), default=list, db_default=[])
    # It came to a saved table after that was made.
    is_new = models.BooleanField(default=False, db_default=False)

    @cached_property
    def reading(self) -> Reading | None:
        return Reading.model_validate(self.reading_data) if self.reading_data else None


class Row(BulkTenantModel):
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="rows", db_index=False)
    # The answer whose table shows it; None while it is held back by the limit on rows.
    answer = models.ForeignKey(Answer, models.SET_NULL, null=True, related_name="rows")
    # From 0, in the document's order.
    number = models.PositiveIntegerField()
    record_data = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["entry", "number"], name="row_by_number")]

    @cached_property
    def record(self) -> Record:
        return Record.model_validate(self.record_data)


class WindowRead(TenantModel):
    """One window of a long document, kept until all its windows have been read."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="windows")
    window = models.JSONField()
    result = models.JSONField(null=True)


class KeptReading(TenantModel):
    """A reading under the hash of all that the reader was given."""

    content = models.ForeignKey(Content, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    reading_data = models.JSONField()
    # Of a long list: the data of its `PackedRecords`. `reading_data` then has their `count` in their place.
    packed_records = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["content", "key"], name="one_reading_per_key")]


class KeptLayout(TenantModel):
    """A model's recipe, under the hash of its layout and the request. Its words are hashed too."""

    key = models.CharField(max_length=64)
    mapping = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="one_layout_per_key")]


class OwnYear(TenantModel):
    """The year of a content's own date; None if it prints none, and 0 if its parts differ in it."""

    content = models.OneToOneField(Content, models.CASCADE, related_name="own_year")
    year = models.PositiveSmallIntegerField(null=True)
    # Of the code that worked it out.
    version = models.CharField(max_length=16, default="")


class Pace(TenantModel):
    """How long a reader has lately needed for a short document."""

    reader = models.CharField(max_length=100)
    seconds = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "reader"], name="one_pace_per_reader")]
