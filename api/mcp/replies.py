"""An extraction's answer as structured content, through the member's scope as it is at that moment."""

import json
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from agents.answer_basis import shown_answer
from agents.markdown import absolute
from agents.threads import is_disclosed
from agents.tools import ToolResult, refused
from agents.universal.queries import queries_of
from api.models import Exchange
from chat.conversation_viewer import disclosure
from extraction.facts import facts_of
from extraction.models import Answer
from jobs.models import Run
from knowledge.scope import Scope
from tables.matching.answers import match_appendix, result_of
from tables.results.as_json import as_json
from tables.results.loader import load_table
from tables.summary.answer import Summary, summarise

# The official client refuses an event of over 2**20 bytes.
MOST_BYTES = 1_000_000
MOST_ITEMS = 20
_NO_TABLE: dict[str, Any] = {"columns": [], "rows": [], "documents": []}


def reply_of(exchange: Exchange, scope: Scope, *, offset: int) -> ToolResult:
    message = exchange.message
    run, table = message.run, load_table(message.run, scope, so_far=False)
    told = disclosure() if is_disclosed(run) else ""
    if run.state == Run.State.FAILED and table is None:
        return refused(f"{run.error} {told}".strip())
    summary = summarise(run, scope, most=MOST_ITEMS) or Summary()
    answer = Answer.objects.filter(run=run).first()
    facts = facts_of(answer) if answer else None
    words = [shown_answer(message, scope), summary.as_text(), told]
    if run.state != Run.State.DONE:
        words.insert(0, run.error or _("The answer was stopped before it was complete."))
    if exchange.follows and exchange.follows.delivery != Exchange.Delivery.DELIVERED:
        words.insert(0, _("The answer before this one did not reach you in full."))
    is_sample = answer is not None and answer.kind == Answer.Kind.SAMPLE
    data = {
        "thread_id": str(message.thread_id),
        "profile": message.thread.profile.slug if message.thread.profile else None,
        "state": run.state,
        "sample": is_sample,
        "more": is_sample or bool(facts and (facts.unread or facts.held_rows)),
        "summary": "\n\n".join(filter(None, words)),
        "url": absolute(reverse("chat:thread", args=[message.thread_id])),
        **(as_json(table) if table else _NO_TABLE),
    }
    if told:
        data["disclosure"] = told
    if queries := queries_of(run, scope):
        data["queries"] = [query.as_json() for query in queries]
    if match := result_of(run, scope):
        data |= match_appendix(match).extra
    return ToolResult.of(_fitted(data, offset))


def _fitted(data: dict[str, Any], offset: int) -> dict[str, Any]:
    """As many rows and documents from `offset` on as one event holds."""
    total = max(len(data["rows"]), len(data["documents"]))
    count = max(1, total - offset)
    while True:
        end = offset + count
        page = {"next_offset": end if end < total else None, **data}
        page |= {name: data[name][offset:end] for name in ("rows", "documents")}
        size = len(json.dumps([page, ToolResult.of(page).text]))
        if size <= MOST_BYTES or count == 1:
            return page
        count = max(1, count * MOST_BYTES * 9 // (size * 10))
