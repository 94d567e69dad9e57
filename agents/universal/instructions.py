"""The Universal Agent's instructions for a run."""

import json

from django.utils import timezone

from agents.document_tools.contents import collections_in
from agents.threads import history
from agents.universal.queries import queries_of
from agents.universal.settings import settings_of
from jobs.models import Run
from knowledge.models import Document
from knowledge.scope import Scope
from providers.prompt_files import Prompts

MOST_NAMES = 50


prompt = Prompts(__file__)


def _lines(values: list[object]) -> str:
    """JSON-encoded, so that a title or path cannot inject a line into the instructions."""
    return "\n".join(json.dumps(value, ensure_ascii=False) for value in values[:MOST_NAMES])


def instructions_for(run: Run, scope: Scope, attached: list[Document]) -> str:
    settings, collections = settings_of(run), collections_in(scope)
    system = prompt(
        "system",
        today=timezone.localdate().isoformat(),
        decisions=settings.max_decisions,
        calls=settings.max_tool_calls,
        collections=_lines([*collections]),
    )
    sections = [system]
    if len(collections) > MOST_NAMES:
        sections.append(prompt("more", count=len(collections)))
    if attached:
        paths = _lines([document.path for document in attached])
        sections.append(prompt("attached", collection=attached[0].collection.name, paths=paths))
    earlier = [query for message in history(run, scope, most=2) for query in queries_of(message.run, scope)]
    if earlier and earlier[-1].sql:
        sections.append(
            prompt("last_query", collection=earlier[-1].collection or "(none)", sql=_lines([earlier[-1].sql]))
        )
    if settings.instructions.strip():
        sections.append(prompt("instructions", instructions=settings.instructions.strip()))
    return "\n\n".join(sections)
