"""Evaluations and what their models read. Scores are worked out for each view, and never stored."""

from functools import cached_property

from django.db import models

from extraction.records import Reading
from jobs.models import Run
from knowledge.models import Content, Document
from tables.results.models import Table
from tenants.models import Member, TenantModel


class Evaluation(TenantModel):
    """Only its member sees it."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="evaluations")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")


class Candidate(TenantModel):
    """One of the models that are compared, or the rules alone."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="candidates")
    name = models.TextField()
    # Empty for the rules.
    fingerprint = models.CharField(max_length=64, blank=True)
    # None also for the model that the environment names.
    endpoint_id = models.BigIntegerField(null=True)

    class Meta:
        ordering = ["pk"]


class CandidateRecipe(TenantModel):
    """As `KeptLayout`, for one candidate while it reads."""

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="recipes", db_index=False)
    key = models.CharField(max_length=64)
    mapping = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["candidate", "key"], name="one_recipe_per_candidate")]


class CandidateReading(TenantModel):
    """It goes with its document."""

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="readings")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    # None if it failed.
    reading_data = models.JSONField(null=True)
    reason = models.TextField(blank=True)
    # Of the processor, without the model's calls.
    seconds = models.FloatField(default=0)

    @cached_property
    def reading(self) -> Reading | None:
        return None if self.reading_data is None else Reading.model_validate(self.reading_data)
