"""The sentences of a summary: coverage, how the request was understood, and each limit that was hit."""

from collections.abc import Iterator

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from extraction.facts import Facts
from extraction.models import Answer
from extraction.pipeline.progress import documents_in_words, duration, rows_in_words
from extraction.pipeline.visible_rows import Findings
from extraction.plan import Selection
from extraction.planning.description import describe_plan
from extraction.settings import ExtractionSettings
from knowledge.scope import not_available
from tables.results.paging import row_counts
from tables.summary.lists import FAILED, IMPORTING


def on_losses(findings: Findings, facts: Facts, rows: int) -> Iterator[str]:
    if gone := findings.gone():
        yield ngettext(
            "%(count)s document of this answer is gone: it was deleted or replaced, or you can no longer "
            "read it. Its rows are not shown.",
            "%(count)s documents of this answer are gone: they were deleted or replaced, or you can no "
            "longer read them. Their rows are not shown.",
            gone,
        ) % {"count": gone}
    if lost := facts.lost_rows + (0 if gone else max(0, facts.rows - rows)):
        yield _("Not shown, because their documents are gone: %(rows)s.") % {"rows": rows_in_words(lost)}


def on_coverage(facts: Facts, selection: Selection, *, at_least: bool) -> Iterator[str]:
    coverage = facts.coverage
    words = _("In scope: %(documents)s that you can read.") % {
        "documents": documents_in_words(coverage.in_scope)
    }
    collections = [name for name in selection.collections if not name.startswith("thread-")]
    reasons = {
        "collection": (
            _("%(count)s besides the attached files")
            if selection.collections and not collections
            else _("%(count)s outside the chosen collections"),
            collections,
        ),
        "folder": (_("%(count)s outside the chosen folders"), selection.folders),
        "dataset": (_("%(count)s as datasets, which are queried with SQL"), []),
        "term": (_("%(count)s for lack of a term"), selection.terms),
        "year": (_("%(count)s outside the chosen years"), [str(year) for year in selection.years]),
    }
    named = [
        phrase % {"count": count} + (f" ({', '.join(values)})" if values else "")
        for reason, (phrase, values) in reasons.items()
        if (count := coverage.left_out.get(reason))
    ]
    if named:
        left_out = {"count": sum(coverage.left_out.values()), "reasons": ", ".join(named)}
        words += " " + _("The selection left out %(count)s: %(reasons)s.") % left_out
    elif not at_least:
        words += " " + _("None was left out.")
    yield words
    for name in dict.fromkeys(facts.outside):
        yield f"{not_available(name)} " + _("It was left out.")


def on_planning(findings: Findings, facts: Facts, *, with_names: bool) -> Iterator[str]:
    if facts.planner == "cut_short":
        yield _(
            "The search for documents stopped at its limit. The last selection was used, "
            "so documents may be missing."
        )
    elif facts.planner in ("by_folder", "no_selection"):
        limit = _("The search for documents stopped at its limit, with no selection yet.")
        cause = limit if facts.planner == "by_folder" else _("The model selected no documents.")
        yield f"{cause} " + _(
            "They were selected by folder, and the request's conditions were checked in each."
        )
    if facts.planner == "builtin" and not facts.with_model:
        yield _("No model was used.")
    elif facts.planner == "builtin":
        yield _("The request was planned by rules.")
    elif not facts.with_model and findings.chat_answer.kind != Answer.Kind.TOO_MANY:
        yield _("The documents were read without a model.")
    if facts.planner == "builtin" and with_names:
        yield describe_plan(findings.plan, with_model=facts.with_model)
    if (rank := findings.plan.rank) and rank.count and with_names:
        highest = _(
            "Of the rows that were found, the table shows the first %(count)s by “%(column)s”, descending."
        )
        lowest = _(
            "Of the rows that were found, the table shows the first %(count)s by “%(column)s”, ascending."
        )
        yield (highest if rank.descending else lowest) % {"count": rank.count, "column": rank.column}


def on_limits(findings: Findings, facts: Facts, settings: ExtractionSettings) -> Iterator[str]:
    extraction, kind = findings.extraction, findings.chat_answer.kind
    if kind == Answer.Kind.TOO_MANY:
        yield _("The lists show where the first %(total)s lie, by path.") % {"total": extraction.total}
        return
    minutes = f"{settings.minutes_per_answer:g}"
    if kind == Answer.Kind.SAMPLE:
        whole = {"documents": documents_in_words(extraction.total), "time": duration(facts.expected_seconds)}
        yield _("Reading all %(documents)s takes %(time)s.") % whole
        if 0 < settings.files_per_answer < extraction.total:
            yield _("The limit of files per answer is %(limit)s.") % {"limit": settings.files_per_answer}
        else:
            yield _("The limit of minutes per answer is %(limit)s.") % {"limit": minutes}
    elif facts.unread:
        cause = _("The limit of minutes per answer (%(limit)s) was reached.") % {"limit": minutes}
        unread = _("Not read yet: %(documents)s.") % {"documents": documents_in_words(facts.unread)}
        yield f"{cause} {unread}" if facts.timed_out else unread
    if facts.held_rows:
        held = {"limit": settings.rows_per_answer, "rows": rows_in_words(facts.held_rows)}
        yield (_("The limit of rows in the table is %(limit)s. Not shown yet: %(rows)s.") % held)
    if facts.put_off:
        over = {"limit": settings.files_per_answer, "documents": documents_in_words(facts.put_off)}
        yield (
            _("The limit of files per answer is %(limit)s. Send the same message again for %(documents)s.")
            % over
        )


def on_totals(findings: Findings) -> str:
    """For the last of several answers."""
    so_far = Findings(findings.answer, findings.extraction, findings.scope, so_far=True)
    sums = so_far.entries().aggregate(all=Count("pk"), unread=Count("pk", filter=FAILED | IMPORTING))
    progress = row_counts(so_far)
    return _("In all: %(documents)s read, %(rows)s, %(unread)s not readable. Downloads hold all rows.") % {
        "documents": documents_in_words(sums["all"] - sums["unread"]),
        "rows": rows_in_words(progress.rows - progress.rejected),
        "unread": sums["unread"],
    }
