"""Answers "Find duplicates": with the remarks on the chat's table of invoices, or with a new such table."""

import re
from dataclasses import replace

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from agents.blueprints import Appendix
from agents.markdown import escaped
from agents.models import Message
from extraction.facts import changing
from extraction.kinds import kind_of
from extraction.models import Answer
from extraction.pipeline.entries import waiting_entries
from extraction.pipeline.stages import begin_extraction
from extraction.pipeline.visible_rows import Findings, findings_of, readable
from extraction.plan import Selection
from extraction.planning.planner import Request
from extraction.vocabulary import keys_of, pattern, phrases
from jobs.models import Run
from jobs.work import Work
from knowledge.scope import Scope
from tables.results.current_table import CurrentTable
from tables.results.locales import browser_formats
from tables.results.models import Role
from tables.results.remarks.views import remarks_context
from tables.results.remarks.wording import remark_as_json, with_decision
from tables.results.sheets import Sheet


def _is_filler(words: str) -> bool:
    known = [*phrases("duplicate_words", "filler"), *phrases("match_sides", "invoices")]
    return set(keys_of(words)) <= set(keys_of(" ".join(known)))


def restriction_in(request: str) -> str | None:
    """The words that narrow the search, such as "from Acme". None unless it asks for duplicates."""
    asked = re.search(pattern("duplicate_words", "asked"), request, re.IGNORECASE)
    if not asked or not _is_filler(request[: asked.start()]):
        return None
    rest = request[asked.end() :]
    noun = re.search(pattern("match_sides", "invoices"), rest, re.IGNORECASE)
    if noun and _is_filler(rest[: noun.start()]):
        rest = rest[noun.end() :]
    return "" if _is_filler(rest) else rest.strip(" .?!")


def find_duplicates(work: Work, request: Request) -> bool:
    """False if the request is another, or if its restriction is not understood."""
    if (restriction := restriction_in(request.referred.text)) is None:
        return False
    previous, referred = request.previous, request.referred
    same_place = previous and not (restriction or request.files) and previous.references == referred.ids
    if previous and same_place and kind_of(previous.plan) in ("invoice", "line"):
        with work.commit() as run, changing(run) as (_answer, facts):
            facts.remarks_on = str(previous.answers.latest("pk").run_id)
            facts.prose = _("Here are the remarks on this chat's last table.")
        return True
    words = f"{phrases('match_words', 'all_invoices', work.run.language)[0]} {restriction}"
    plan = replace(request, previous=None, referred=replace(referred, text=words)).fallback_plan()
    if not plan or kind_of(plan) != "invoice":
        return False
    if restriction and not (plan.document_conditions or plan.row_conditions or plan.selection != Selection()):
        return False
    begin_extraction(work, request, plan, "builtin")
    return True


def remarked_findings(run: Run, scope: Scope) -> Findings | None:
    """Of the table whose remarks the run has answered with."""
    other = Answer.objects.filter(run=run).values_list("facts__remarks_on", flat=True).first()
    return findings_of(other, scope, so_far=True) if other else None


def _unread(findings: Findings) -> str:
    count = readable(waiting_entries(findings.extraction), findings.scope).count()
    return (
        _("Documents that have not been read yet, and were not compared: %(count)s.") % {"count": count}
        if count
        else ""
    )


def render_remarks(message: Message, findings: Findings) -> str:
    member = findings.scope.member
    role = Role.EDITOR if member and member.pk == message.thread.member_id else Role.READER
    context = remarks_context(Sheet(findings, role, browser_formats()), CurrentTable(findings))
    return render_to_string("extraction/remarks_answer.html", context | {"unread": _unread(findings)})


def remarks_appendix(findings: Findings) -> Appendix:
    table = CurrentTable(findings)
    context = remarks_context(Sheet(findings, Role.READER, browser_formats()), table)
    copy = _("Identical to %(path)s; counts once.")
    lines = [] if context["any_twice"] else [_("No two documents here have the same seller and number.")]
    lines += [with_decision(each["remark"]) for each in context["remarks"]]
    lines += [f"{path}: {copy % {'path': original}}" for path, original in context["copies"]]
    lines += [f"… (+{context['unlisted']})" * bool(context["unlisted"]), _unread(findings)]
    text = "\n".join(f"- {escaped(line)}" for line in lines if line)
    return Appendix(text, {"invoice_remarks": list(map(remark_as_json, table.remarks))})
