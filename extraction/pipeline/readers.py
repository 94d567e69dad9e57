"""Chooses an extraction's reader, its options, and the cache key of its result."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

from extraction.llm.reader import Options
from extraction.llm.today import today_for
from extraction.models import KeptLayout
from extraction.plan import Plan, Selection
from extraction.planning.corrected import testing
from extraction.planning.selection import as_conditions
from extraction.settings import ExtractionSettings
from extraction.versions import code_version
from providers.choice import choose, model_errors_as_job_errors
from providers.embeddings.default import default_name
from providers.types import Task

BUILTIN = "builtin"


@dataclass(frozen=True)
class Reader:
    settings: ExtractionSettings
    # A model's fingerprint, or `BUILTIN`.
    name: str = BUILTIN
    context_tokens: int = 0

    @classmethod
    def chosen(cls, settings: ExtractionSettings) -> "Reader":
        choice = choose(Task.EXTRACTION, settings.extraction_model)
        if choice is None:
            return cls(settings)
        with model_errors_as_job_errors():
            connection = choice.connection()
        return cls(settings, connection.fingerprint, connection.context_tokens)

    @property
    def is_model(self) -> bool:
        return self.name != BUILTIN

    def options(self, *, in_full: bool) -> Options:
        return Options(
            context_tokens=self.context_tokens,
            instructions=self.settings.instructions,
            full_read_characters=None if in_full else self.settings.full_read_characters or None,
        )

    def key(self, plan: Plan, *, recheck: bool, in_full: bool, unjudged: Collection[str] = ()) -> str:
        """Together with the content, this key covers all of the reader's input."""
        options = self.options(in_full=in_full).model_dump() if self.is_model else None
        if options:
            options["today"] = today_for(plan, self.settings.instructions)
        asked = plan_to_read(plan, recheck=recheck, unjudged=unjudged)
        given = [code_version(), self.name, options, asked.model_dump()]
        given += [] if self.is_model else [default_name()]
        return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()


def plan_to_read(plan: Plan, *, recheck: bool, unjudged: Collection[str] = ()) -> Plan:
    """Omits the selection, so that selecting other documents does not invalidate the cache."""
    computed = testing(plan, {column.name for column in plan.columns if column.formula})
    unjudged = {*unjudged, *(condition.text for condition in computed)}
    plan = (as_conditions(plan) if recheck else plan).model_copy(
        update={"selection": Selection(), "rank": None, "columns": plan.columns_to_read}
    )
    plan.row_conditions = [each for each in plan.row_conditions if each.text not in unjudged]
    plan.document_conditions = [each for each in plan.document_conditions if each.text not in unjudged]
    return plan


class StoredLayouts:
    """The current tenant's table layouts."""

    def get(self, key: str) -> str | None:
        return KeptLayout.objects.filter(key=key).values_list("mapping", flat=True).first()

    def put(self, key: str, value: str) -> None:
        KeptLayout.objects.bulk_create([KeptLayout(key=key, mapping=value)], ignore_conflicts=True)
