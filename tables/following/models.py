"""Where a saved table finds its documents, how it reads them, and which it has examined."""

from functools import cached_property

from django.db import models
from pydantic import BaseModel

from agents.models import Profile
from agents.run_data import Narrowing
from jobs.models import Run
from knowledge.models import Document
from tables.results.models import Table
from tenants.models import TenantModel


class Picked(BaseModel):
    collections: list[int] = []
    folders: list[int] = []
    documents: list[int] = []


class Places(BaseModel):
    """By ids, so that they outlast a new name. A document has to meet all of them."""

    # Those of the profile; None for all that are listed.
    collections: list[int] | None = None
    # The collection of the thread that the table came from, and those of its files that the answer had.
    attachments: list[int] = []
    attached: list[int] = []
    # The collections that the request has named.
    named: list[int] | None = None
    narrowing: Narrowing = {}
    # What a person has picked for a table without a chat.
    picked: Picked | None = None
    # The request's folders: as patterns for folded paths, and the folders that these first stood for.
    patterns: list[str] | None = None
    folders: list[int] = []
    # The documents that years and names leave out are read too, with these as conditions.
    with_left_out: bool = False


class Following(TenantModel):
    """Change it only under its table's lock."""

    table = models.OneToOneField(Table, models.CASCADE, related_name="following")
    # A standing table's name in SQL and in the routes. Unlike the title, it never changes.
    name = models.CharField(max_length=60, blank=True)
    # While it exists, its settings and collections are copied to the next two fields.
    profile = models.ForeignKey(Profile, models.SET_NULL, null=True, related_name="+")
    settings = models.JSONField(default=dict)
    places_data = models.JSONField(default=dict)
    # The run that is reading, and whether it has to look at the documents once more before it ends.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    due = models.BooleanField(default=False)
    # Why the last run has failed.
    error = models.TextField(blank=True)

    @cached_property
    def places(self) -> Places:
        return Places.model_validate(self.places_data)


class Examined(TenantModel):
    """A document that was tested against a table's selection, whether or not it was taken."""

    following = models.ForeignKey(Following, models.CASCADE, related_name="examined", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # A hash of its place and content at the time.
    mark = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["following", "document"], name="examined_once")]
