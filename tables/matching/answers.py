"""A match as the answer in a chat: makes its two tables, waits for them, and shows the result."""

import hashlib
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from agents import markdown
from agents.blueprints import Appendix
from agents.markdown import blocks, escaped, link
from extraction.facts import changing
from extraction.models import Answer
from extraction.planning.planner import Request
from extraction.planning.selection import resolve
from jobs.models import Queue, Run
from jobs.runs import add_job_later
from jobs.work import Work, job
from knowledge.scope import Scope
from tables.following.creation import create_for_request, places_of_request
from tables.following.models import Following
from tables.matching import labels
from tables.matching.access import matches_for, open_match
from tables.matching.actions import create_match
from tables.matching.as_json import json_parts
from tables.matching.models import Match
from tables.matching.plans import side_plan
from tables.matching.requests import WantedMatch
from tables.matching.result import Pairing, Result
from tables.matching.rules import SIDES, rule_in_words
from tables.results.as_json import joined_parts
from tables.results.locales import Formats, browser_formats
from tenants.errors import NotAvailable, Refusal

AWAIT_TABLES = "match.await_tables"
# The match's own page has the others.
MOST_PAIRINGS = 30
_KINDS = {"bookings": ["statement"], "orders": ["order"]}


def begin_match(work: Work, request: Request, wanted: WantedMatch) -> None:
    """Asking for the same again opens the same match, with its decisions."""
    member, places = work.run.member, places_of_request(request)
    if member is None:
        raise Refusal(_("Only a member can match tables."))
    asked = f"{work.run.input['profile']} {wanted.model_dump_json()} {places.model_dump_json()}"
    asked_as, plans = hashlib.sha256(asked.encode()).hexdigest(), []
    for name, side in zip(SIDES, (wanted.left, wanted.right), strict=True):
        selected = resolve(request.scope, side.selection)
        if selected.outside:
            raise NotAvailable(_("There is no folder “%(name)s” here.") % {"name": selected.outside[0]})
        title, plan = side_plan(
            wanted.kind, name, request.scope.only([one.document for one in selected.selected])
        )
        plan.selection, plan.kinds = side.selection, _KINDS.get(side.holds, plan.kinds)
        plan.row_conditions, plan.document_conditions = side.row_conditions, side.document_conditions
        plans.append((title, plan))
    with work.commit() as run, changing(run) as (_answer, facts):
        match = matches_for(member).filter(author=member, asked_as=asked_as).last()
        if match is None:
            left, right = (create_for_request(request, title, plan, places) for title, plan in plans)
            match = create_match(actor=member, kind=wanted.kind, left=left, right=right, asked_as=asked_as)
        facts.match, facts.prose = match.pk, _("Reading both sides …")
        add_job_later(run, AWAIT_TABLES, 0.2, match=match.pk, turn=1)


@job(AWAIT_TABLES, Queue.CPU, awaited=True)
def await_tables(work: Work) -> None:
    """The tables read in runs of their own, which go on if this answer is stopped."""
    match, turn = Match.objects.filter(pk=work.args["match"]).first(), work.args["turn"]
    reading = match and Following.objects.filter(table__in=match.tables, run__isnull=False).exists()
    with work.commit() as run, changing(run) as (_answer, facts):
        if reading:
            add_job_later(run, AWAIT_TABLES, min(0.1 * turn, 2), match=work.args["match"], turn=turn + 1)
        else:
            facts.prose = _("Here is the match. It is saved under “Tables”, with a table for each side.")


def result_of(run: Run, scope: Scope) -> Result | None:
    """None unless the run has answered with a match, which the scope's member may still open."""
    match_id = Answer.objects.filter(run=run).values_list("facts__match", flat=True).first()
    if not (
        match_id and run.ended and scope.member and matches_for(scope.member).filter(pk=match_id).exists()
    ):
        return None
    return Result(open_match(scope.member, match_id).match, scope)


def shown_pairings(result: Result) -> tuple[list[Pairing], list[str]]:
    """Those that an answer has room for, and its remarks. A rule that no longer fits gives none."""
    try:
        pairings, remarks = result.pairings, result.remarks()
    except Refusal as refusal:
        return [], [str(refusal)]
    if len(pairings) > MOST_PAIRINGS:
        text = _("These are the first %(shown)s of %(all)s. The match's page has all.")
        remarks.append(text % {"shown": MOST_PAIRINGS, "all": len(pairings)})
    return pairings[:MOST_PAIRINGS], remarks


def render_match(result: Result, formats: Formats) -> str:
    pairings, remarks = shown_pairings(result)
    context: dict[str, Any] = {"match": result.match, "sides": result.sides, "remarks": remarks}
    if pairings:
        context |= {
            "counts": labels.counts_text(result),
            "pairings": [labels.shown_pairing(result, each, formats) for each in pairings],
            "account": labels.account_grid(result, formats),
        }
    return render_to_string("matching/answer.html", context | {"scope_note": labels.scope_note()})


def match_appendix(result: Result) -> Appendix:
    formats, (pairings, remarks) = browser_formats(), shown_pairings(result)
    url = reverse("tables:match", args=[result.match.pk]) if result.match.pk else ""
    notes = [*remarks, *rule_in_words(result.rule, formats), labels.scope_note()]
    ending = escaped(" ".join(notes)), url and link(_("Open the match"), url)
    if not pairings:
        return Appendix(blocks(*ending))
    grids = (labels.text_grid(result, pairings, formats), labels.account_grid(result, formats))
    tables = [
        markdown.table(list(map(escaped, grid[0])), (list(map(escaped, line)) for line in grid[1:]))
        for grid in grids
        if grid
    ]
    data = {"id": result.match.pk, **joined_parts(json_parts(result, formats, pairings))}
    return Appendix(blocks(f"**{escaped(labels.counts_text(result))}**", *tables, *ending), {"match": data})
