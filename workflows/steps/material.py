"""Gathers an AI step's input, and builds the messages for its model."""

from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from django.db.models import Count, Sum
from django.utils.translation import get_language_info
from django.utils.translation import gettext as _

from agents.run_data import AnswerData
from agents.thread_scope import focus_of
from knowledge.contents import parsed
from knowledge.failures import failure_of
from knowledge.models import Content, Document
from knowledge.scope import Scope
from knowledge.search.scope_search import LONGEST_QUERY, search
from providers.prompt_files import Prompts
from tenants.errors import Refusal
from workflows.outputs import Output, with_sources
from workflows.placeholders import as_text
from workflows.settings import definition_of, settings_of
from workflows.steps.context import StepContext
from workflows.steps.passages import Citable, source_of, spans

# Bound knowledge up to this size is read whole; in more than that, passages are looked up.
WHOLE_CHARACTERS, WHOLE_DOCUMENTS = 48_000, 60
LOOKED_UP = 12

# A piece of text, after the title of what it is a part of.
Piece = tuple[str, str]


prompt = Prompts(Path(__file__).parent)


@dataclass
class Material:
    system: str
    # What is asked: the message, the item and the step's prompt. Every part of a long material gets it.
    question: str
    pieces: list[Piece] = field(default_factory=list)
    citable: Citable = field(default_factory=Citable)
    notices: list[str] = field(default_factory=list)

    def add(self, title: str, text: str) -> None:
        self.pieces += [(title, text[start:end]) for start, end in spans(text, 0, len(text))]

    def messages(self, pieces: list[Piece] | None = None, remark: str = "") -> list[dict[str, Any]]:
        parts = [
            prompt("material", title=title, text="".join(text for _title, text in group).strip())
            for title, group in groupby(self.pieces if pieces is None else pieces, lambda piece: piece[0])
        ]
        asked = "\n\n".join(filter(None, [*parts, self.question, remark]))
        return [{"role": "system", "content": self.system}, {"role": "user", "content": asked}]


def gather(task: StepContext) -> Material:
    """All but the bound knowledge."""
    material = Material(_system(task), _question(task))
    if task.result.aside:
        linked = [(s.label, task.taken(s.output)) for s in Output.load(task.result.aside["given"]).sections]
    else:
        titles = {step.id: step.title for step, _loop in definition_of(task.run).walk()}
        linked = [(titles[link.inner or link.step], task.linked(link)) for link in task.step.context]
    for number, (title, output) in enumerate(linked, 1):
        material.add(f"{number}. {title}", with_sources(output, material.citable.known))
        material.notices += output.notices
    if task.step.files:
        for document in _attached(task):
            if reason := _read_whole(task, material, document, "Attached files"):
                raise Refusal(f"{document.path}: {reason}")
    return material


def _system(task: StepContext) -> str:
    parts = [prompt("system", language=get_language_info(task.run.language)["name"])]
    parts.append(prompt("structured" if task.step.output == "structured" else "citing"))
    if instructions := settings_of(task.run).instructions.strip():
        parts.append(prompt("instructions", instructions=instructions))
    return "\n\n".join(parts)


def _question(task: StepContext) -> str:
    parts = [prompt("request", request=AnswerData.of(task.run).request)] if task.step.request else []
    if item := task.item:
        values = list(item.value.values()) if isinstance(item.value, dict) else item.value
        only_the_label = as_text(values) in ("", item.label)
        shown = item.label if only_the_label else f"{item.label}\n{as_text(item.value)}"
        parts.append(prompt("item", item=shown))
    return "\n\n".join([*parts, prompt("task", task=task.filled(task.step.prompt))])


def _attached(task: StepContext) -> list[Document]:
    files = focus_of(task.run, task.scope).files
    task.admit([*task.run.message.attached, *(document.pk for document in files)])
    return sorted(files, key=lambda document: document.path)


def _read_whole(task: StepContext, material: Material, document: Document, title: str) -> str:
    """Returns why it could not be read, or nothing."""
    task.documents.add(document.pk)
    if document.content.state != Content.State.READY:
        return failure_of(document.content) or _("It is still being imported. Try again later.")
    form = parsed(document)
    if form.unread_pages:
        notice = _("%(name)s: these pages could not be read: %(pages)s.")
        pages = ", ".join(map(str, form.unread_pages))
        material.notices.append(notice % {"name": document.path, "pages": pages})
    material.pieces += [(title, text) for text in material.citable.passages_of(document, form)]
    return ""


def add_knowledge(task: StepContext, material: Material, scope: Scope, *, room: int) -> None:
    """For one call: all of the bound documents if they fit into `room`, else the best passages."""
    documents = scope.documents().filter(content__dataset=False)
    size = documents.aggregate(count=Count("pk"), characters=Sum("content__characters", default=0))
    # Each passage also has a line with its number and its document's name.
    needed = size["characters"] * 1.1 + size["count"] * 150
    if size["count"] <= WHOLE_DOCUMENTS and needed <= min(room, WHOLE_CHARACTERS):
        for document in documents.select_related("content").order_by("path", "pk"):
            if reason := _read_whole(task, material, document, "Documents"):
                material.notices.append(f"{document.path}: {reason}")
        return
    own = task.filled(task.step.query) or (task.item and as_text(task.item.value))
    found = search(scope, (own or AnswerData.of(task.run).request)[:LONGEST_QUERY], limit=LOOKED_UP)
    for hit in found.hits:
        room -= len(hit.text) + len(hit.path) + 50
        if room < 0 and hit is not found.hits[0]:
            break
        task.documents.add(hit.document_id)
        material.pieces.append(("Documents", material.citable.passage(source_of(hit), hit.path, hit.text)))
    notice = _("The bound documents are too long to be read whole, so the best passages were looked up.")
    material.notices += filter(None, [notice, found.notice])
