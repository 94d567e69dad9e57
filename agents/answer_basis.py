"""Applies `knowledge.provenance` to the prose of a thread's answers."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from agents.blueprints import blueprint_of_run
from agents.models import Citation, Message
from jobs.models import Run
from knowledge.models import Document, SeenDocument
from knowledge.provenance import basis_of_model_text
from knowledge.scope import Scope
from knowledge.seen_documents import record_seen

# The id that stands for a deleted document.
DELETED = 0


def basis_of_prose(message: Message, cited: Iterable[int]) -> set[int]:
    """The basis of a model's text, which may also repeat quotations from earlier answers in the thread."""
    seen = SeenDocument.objects.filter(Q(run=message.run_id) | Q(run__parent=message.run_id))
    earlier = Citation.objects.filter(message__thread=message.thread_id, document__isnull=False)
    read = {pk or DELETED for rows in (seen, earlier) for pk in rows.values_list("document_id", flat=True)}
    return basis_of_model_text(message.answer, read=read, cited=cited, request=message.request)


def record_basis(message: Message, basis: set[int]) -> None:
    """Call it in a transaction. The text is erased at once if one of the documents was deleted."""
    record_seen(message.run, basis)
    existing = set(Document.objects.filter(pk__in=basis).values_list("pk", flat=True))
    message.citations.all().delete()
    Citation.objects.bulk_create(
        Citation(message=message, document_id=pk if pk in existing else None) for pk in sorted(basis)
    )
    if existing != basis:
        Message.objects.filter(pk=message.pk).update(answer="")
        message.run.loops.update(text="", state={})


def copy_basis(origin: Message, *, to: Message) -> None:
    record_basis(to, {pk or DELETED for pk in origin.citations.values_list("document_id", flat=True)})


def lost_citations(scope: Scope) -> QuerySet[Citation]:
    return Citation.objects.filter(~Exists(scope.documents().filter(pk=OuterRef("document_id"))))


def shown_answer(message: Message, scope: Scope) -> str:
    """The answer's text if the scope's member may read it now, else a placeholder."""
    # Check this first: it is the cheaper query, and most answers cite nothing.
    cites = message.pk and message.run.ended and message.citations.exists()
    if not (cites and lost_citations(scope).filter(message=message).exists()):
        return message.answer
    blueprint = blueprint_of_run(message.run.kind)
    rest = blueprint.remaining_prose(message, scope) if blueprint and blueprint.remaining_prose else ""
    notice = _("This answer cited or quoted a document that is no longer available to you.")
    return rest or f"*{notice}*"


def record_final_basis(run: Run) -> None:
    """Record which documents an ended answer cites or quotes."""
    blueprint = blueprint_of_run(run.kind)
    if blueprint and blueprint.basis and (message := Message.objects.filter(run=run).first()):
        message.run = run
        record_basis(message, blueprint.basis(message) if message.answer else set())
