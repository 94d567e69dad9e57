"""An answer's summary, built for each viewer: counts, remarks, folded lists, and what can be asked next."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from django.db.models import Count, Q
from django.utils import translation
from django.utils.translation import gettext as _

from agents.run_data import AnswerData
from extraction.facts import Facts, facts_of
from extraction.models import Answer, Entry
from extraction.notes import word_note
from extraction.pipeline.continuation import live_entries
from extraction.pipeline.progress import documents_in_words, rows_in_words
from extraction.pipeline.visible_rows import Findings
from extraction.plan import Selection
from extraction.planning.years import years_in_path
from extraction.settings import settings_of
from jobs.models import Run
from knowledge.scope import Scope
from knowledge.seen_documents import may_read_all_seen
from tables.results.paging import row_counts
from tables.summary.checks import CheckLine, check_line, checked_documents
from tables.summary.lists import FAILED, IMPORTING, SummaryList, breakdown, common_notes, document_lists
from tables.summary.remarks import on_coverage, on_limits, on_losses, on_planning, on_totals

MOST_ITEMS = 200
MOST_NARROWINGS = 4


@dataclass(frozen=True)
class Offer:
    label: str
    # Sent in the thread, it does what the label says.
    message: str


@dataclass
class Summary:
    # Shown above the table; the rest of the summary is below it.
    checks: CheckLine = field(default_factory=CheckLine)
    counts: str = ""
    remarks: list[str] = field(default_factory=list)
    lists: list[SummaryList] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)

    def as_text(self, *, with_checks: bool = True) -> str:
        blocks = ["\n".join(filter(None, [str(self.checks) * with_checks, self.counts, *self.remarks]))]
        for listing in self.lists:
            lines = [
                f"- {item.text}: {item.detail}" if item.detail else f"- {item.text}" for item in listing.items
            ]
            more = [f"- … (+{listing.more})"] if listing.more else []
            blocks.append("\n".join([f"{listing.title} ({listing.count}):", *lines, *more]))
        blocks.append("\n".join(f"→ {offer.message}" for offer in self.offers))
        return "\n\n".join(filter(None, blocks))


def summarise(
    run: Run, scope: Scope, *, most: int | None = MOST_ITEMS, counts: bool = True
) -> Summary | None:
    """In the language of the request. None if the answer has nothing beside its prose.

    Without `counts`, it takes no pass over the table.
    """
    answer = Answer.objects.select_related("extraction").filter(run=run).first()
    if answer is None:
        return None
    facts = facts_of(answer)
    # The command line asks once, and has no next message.
    in_chat = not AnswerData.of(run).options.once
    if answer.extraction is None:
        offers = [Offer(text, text) for text in facts.suggestions]
        return Summary(offers=offers) if offers and in_chat and may_read_all_seen(run, scope) else None
    findings = Findings(answer, answer.extraction, scope)
    with translation.override(run.language):
        summary = _summary(run, findings, facts, most, counts)
        if run.ended and in_chat and _is_latest(findings):
            _add_offers(summary, findings, facts)
    return summary


def _summary(run: Run, findings: Findings, facts: Facts, most: int | None, counts: bool) -> Summary:
    extraction, kind = findings.extraction, findings.chat_answer.kind
    too_many = kind == Answer.Kind.TOO_MANY
    # A model may have taken names in its plan from documents that the viewer can no longer read.
    with_names = facts.planner == "builtin" or may_read_all_seen(run, findings.scope)
    checked = checked_documents(findings)
    common = common_notes(checked)
    summary = Summary(check_line(checked), lists=document_lists(findings.entries(), checked, most, common))
    if not too_many:
        summary.counts = _counts(findings) if counts else ""
        summary.remarks += on_losses(findings, facts, findings.row_set().count())
    if run.ended:
        summary.remarks += on_limits(findings, facts, settings_of(run))
        if _ends_several(findings, facts):
            summary.remarks.append(on_totals(findings))
    selection = findings.plan.selection if with_names else Selection()
    shown = facts if with_names else facts.model_copy(update={"outside": []})
    summary.remarks += on_coverage(shown, selection, at_least=too_many)
    summary.remarks += on_planning(findings, facts, with_names=with_names)
    for note in common:
        summary.remarks.append(_("For every document: %(note)s") % {"note": word_note(note)})
    if kind != Answer.Kind.TABLE:
        selected = live_entries(extraction, findings.scope).filter(position__gt=0)
        summary.lists += breakdown(selected, most, counted=not too_many)
    return summary


def _counts(findings: Findings) -> str:
    progress = row_counts(findings)
    rows = progress.rows - progress.rejected
    entries = findings.entries().aggregate(
        all=Count("pk"),
        unread=Count("pk", filter=FAILED | IMPORTING),
        empty=Count("pk", filter=Q(state=Entry.State.NO_ROWS)),
        skipped=Count("pk", filter=Q(state=Entry.State.SKIPPED, reading_data__isnull=False)),
        partly=Count("pk", filter=Q(partial=True)),
    )
    read = _("%(documents)s read") % {"documents": documents_in_words(entries["all"] - entries["unread"])}
    of_documents = _nonzero(
        (entries["empty"], _("%(count)s without rows")),
        (entries["skipped"], _("%(count)s skipped")),
        (entries["partly"], _("%(count)s partly read")),
    )
    counts = [_with_details(read, of_documents)] if entries["all"] or not rows else []
    counts.append(
        _with_details(rows_in_words(rows), _nonzero((progress.uncertain, _("%(count)s uncertain"))))
    )
    counts += _nonzero((progress.rejected, _("%(count)s rejected")))
    return " · ".join(counts + _nonzero((entries["unread"], _("%(count)s not readable"))))


def _nonzero(*counts: tuple[int, str]) -> list[str]:
    return [words % {"count": count} for count, words in counts if count]


def _with_details(words: str, details: list[str]) -> str:
    return f"{words} ({', '.join(details)})" if details else words


def _ends_several(findings: Findings, facts: Facts) -> bool:
    if findings.chat_answer.kind != Answer.Kind.TABLE or facts.unread:
        return False
    return findings.extraction.answers.filter(pk__lt=findings.chat_answer.pk).exists()


def _is_latest(findings: Findings) -> bool:
    extraction = findings.extraction
    return extraction.current and not extraction.answers.filter(pk__gt=findings.chat_answer.pk).exists()


def _add_offers(summary: Summary, findings: Findings, facts: Facts) -> None:
    extraction, kind, offers = findings.extraction, findings.chat_answer.kind, summary.offers
    live = live_entries(extraction, findings.scope)
    if kind == Answer.Kind.SAMPLE:
        parts = {"parts": len(extraction.part_ends)}
        summary.remarks.append(
            _(
                "Narrow the request, say “continue” to get it in parts (%(parts)s), "
                "or run everything in the background."
            )
            % parts
        )
        offers.append(Offer(_("Continue in parts"), _("continue")))
    elif facts.unread or facts.held_rows:
        summary.remarks.append(_("Say “continue” to go on."))
        offers.append(Offer(_("Continue"), _("continue")))
    if facts.unread and extraction.part_ends:
        offers.append(_offer(_("Run everything in the background")))
    if kind != Answer.Kind.TABLE:
        offers += _narrowings(list(live.filter(position__gt=0).values_list("document__path", flat=True)))
        return
    if live.filter(FAILED | IMPORTING).exists():
        offers.append(_offer(_("Retry the failed files")))
    if live.filter(partial=True).exists():
        offers.append(_offer(_("Read the partly read documents in full")))
    if facts.coverage.left_out.keys() - {"dataset"}:
        offers.append(_offer(_("Read the left-out documents too")))


def _offer(message: str) -> Offer:
    return Offer(message, message)


def _narrowings(paths: list[str]) -> list[Offer]:
    """Suggests narrower requests: by the years in the paths, else by the first folders that differ."""
    years = sorted({year for path in paths for year in years_in_path(path)[:1]}, reverse=True)
    if len(years) > 1:
        return [_offer(_("Only %(year)s") % {"year": year}) for year in years[:MOST_NARROWINGS]]
    places = [path.split("/")[:-1] for path in paths]
    depth = 1 + len(list(takewhile(lambda names: len(set(names)) == 1, zip(*places, strict=False))))
    folders = Counter("/".join(place[:depth]) for place in places if len(place) >= depth)
    words = _("Only the folder “%(folder)s”")
    return [_offer(words % {"folder": folder}) for folder, _count in folders.most_common(MOST_NARROWINGS)]
