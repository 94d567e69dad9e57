"""The models that a member may have a table's documents read with, and what each would cost."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from django.utils.translation import gettext as _

from extraction.plan import Plan
from extraction.settings import ExtractionSettings
from knowledge.models import Content
from providers.choice import ModelChoice, choose
from providers.connection import environment_model
from providers.models import Endpoint
from providers.types import Task, Usage
from tables.evaluation.checked_documents import MOST_DOCUMENTS, CheckedDocuments, Sample
from tables.following.places import following_of
from tables.following.runs import settings_of
from tables.results.access import OpenTable
from tables.results.current_table import File
from tenants.errors import Refusal

NO_MODEL = "none"
_CHARACTERS_PER_TOKEN = 3
_CHARACTERS_PER_CALL = {"document": 60_000, "record": 16_000}
_PROMPT_TOKENS = 1500
_TOKENS_PER_CELL = {"document": 60, "record": 20}


@dataclass(frozen=True)
class Offer:
    name: str
    # None for the rules alone.
    choice: ModelChoice | None
    # The table reads with it.
    is_current: bool
    usage: Usage = field(default_factory=Usage)

    @property
    def endpoint(self) -> Endpoint | None:
        return self.choice.endpoint if self.choice else None

    @property
    def currency(self) -> str:
        """Empty where no price is known."""
        endpoint = self.endpoint
        return endpoint.currency if endpoint and (endpoint.input_price or endpoint.output_price) else ""

    @property
    def cost(self) -> Decimal | None:
        if self.choice is None:
            return Decimal(0)
        return self.endpoint.cost(self.usage) if self.endpoint and self.currency else None


@dataclass(frozen=True)
class Estimate:
    sample: Sample
    offers: list[Offer]

    def named(self, name: str) -> Offer:
        """By its name here or, where that is clear, at its server."""
        found = [offer for offer in self.offers if offer.name == name]
        found = found or [offer for offer in self.offers if offer.endpoint and offer.endpoint.model == name]
        if len(found) != 1:
            message = _("“%(name)s” names no model that you may choose. These are: %(names)s")
            raise Refusal(message % {"name": name, "names": ", ".join(offer.name for offer in self.offers)})
        return found[0]

    def require_documents(self) -> None:
        if not self.sample.checked:
            raise Refusal(_("Check or reject all rows of at least one document first."))
        if not self.sample.files:
            raise Refusal(_("The checked documents have too many rows for a comparison."))


def _usage(files: Sequence[File], plan: Plan, settings: ExtractionSettings) -> Usage:
    """If the model reads every text once, and writes every row itself."""
    contents = Content.objects.filter(pk__in=[file.content_id for file in files])
    most = settings.full_read_characters or math.inf
    sizes = [min(size, most) for size in contents.values_list("characters", flat=True)]
    calls = sum(math.ceil(size / _CHARACTERS_PER_CALL[plan.unit]) for size in sizes)
    cells = sum(max(1, file.row_count) for file in files) * len(plan.columns_to_read)
    text = math.ceil(sum(sizes) / _CHARACTERS_PER_TOKEN)
    return Usage(calls, text + calls * _PROMPT_TOKENS, cells * _TOKENS_PER_CELL[plan.unit])


def estimate(opened: OpenTable, *, documents: int = MOST_DOCUMENTS, by_operator: bool = False) -> Estimate:
    """It takes an admin to send documents to a model that the table does not read with."""
    if not 1 <= documents <= MOST_DOCUMENTS:
        raise Refusal(_("Choose between 1 and %(most)s documents.") % {"most": MOST_DOCUMENTS})
    settings = settings_of(following_of(table=opened.table))
    sample = CheckedDocuments(opened.findings).sample(documents)
    usage = _usage(sample.files, opened.findings.plan, settings)
    current = choose(Task.EXTRACTION, settings.extraction_model)
    offers = [Offer(NO_MODEL, None, current is None)]
    in_environment = current is not None and current.source == "environment"
    if in_environment or (by_operator and environment_model()):
        offers.append(Offer(environment_model(), ModelChoice("environment"), in_environment, usage))
    for endpoint in Endpoint.objects.filter(kind=Endpoint.Kind.CHAT).order_by("name", "pk"):
        is_current = current is not None and current.endpoint == endpoint
        if is_current or by_operator or opened.member.is_admin:
            offers.append(Offer(endpoint.name, ModelChoice("profile", endpoint), is_current, usage))
    uses = Counter(offer.name for offer in offers)
    for at, offer in enumerate(offers):
        if offer.choice and uses[offer.name] > 1:
            offers[at] = replace(offer, name=f"{offer.name} ({offer.endpoint.pk if offer.endpoint else 0})")
    return Estimate(sample, offers)
