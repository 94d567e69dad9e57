"""The results of the SQL queries that an answer shows."""

from typing import Any

from django.db import models

from jobs.models import Run
from knowledge.models import Content, Document
from tenants.models import TenantModel


class Query(TenantModel):
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    collection = models.TextField()
    sql = models.TextField()
    # How many documents it read, to detect that one was deleted since.
    documents = models.PositiveIntegerField()

    class Meta:
        ordering = ["pk"]


class QueryResult(TenantModel):
    query = models.OneToOneField(Query, models.CASCADE, related_name="result")
    columns = models.JSONField()
    rows = models.JSONField()
    # The query gave more rows than these.
    truncated = models.BooleanField()
    # What the query engine said about it, such as files that could not be read.
    notes = models.JSONField(default=list)
    # The indexes of the columns of exact decimals. As stored text they look like a clause number, "1.10".
    decimals = models.JSONField(default=list)
    # By the id of each table that people can change, its revision at the time. None from earlier releases.
    revisions = models.JSONField(null=True)
    # The id of the extraction that the query knows as `result`.
    extraction = models.BigIntegerField(null=True)


def with_its_result(collector: Any, field: Any, sources: Any, using: str) -> None:
    """A result mixes data from its documents, so it is deleted when any of them is."""
    collector.collect(QueryResult.objects.filter(query__in=[source.query_id for source in sources]))
    models.CASCADE(collector, field, sources, using)


class QuerySource(TenantModel):
    query = models.ForeignKey(Query, models.CASCADE, related_name="sources")
    document = models.ForeignKey(Document, with_its_result, related_name="+")
    content = models.ForeignKey(Content, with_its_result, related_name="+")
