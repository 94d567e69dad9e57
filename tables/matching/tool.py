"""The `match_tables` tool, for agents and MCP. It changes nothing."""

from typing import Any, Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import BaseModel, ConfigDict, Field

from agents.tools import Tool, ToolContext, ToolResult, declare
from tables.matching import labels
from tables.matching.access import matches_for
from tables.matching.actions import draft
from tables.matching.engine.items import Kind
from tables.matching.result import Result
from tables.matching.rules import MOST_PAIRS, check_rule, rule_in_words
from tables.results.access import open_table
from tables.results.locales import browser_formats
from tenants.errors import Refusal

AT_ONCE = 100


class ColumnPair(BaseModel):
    left: str = Field(max_length=500)
    right: str = Field(max_length=500)


class MatchCall(BaseModel):
    model_config = ConfigDict(extra="forbid")

    left: int = Field(ge=1, le=10**18, description="A saved table's id: invoices, or their lines.")
    right: int = Field(ge=1, le=10**18, description="A saved table's id: bookings, orders or prices.")
    kind: Kind
    keys: list[ColumnPair] = Field([], max_length=MOST_PAIRS, description="For `columns`: what pairs rows.")
    compare: list[ColumnPair] = Field(
        [], max_length=MOST_PAIRS, description="For `columns`: what is compared."
    )
    only: Literal["", "differs", "suggested", "left_only", "right_only", "matched"] = ""
    offset: int = Field(0, ge=0, description="The last reply's next_offset.")


def _match(context: ToolContext, call: MatchCall) -> ToolResult:
    if (member := context.scope.member) is None:
        raise Refusal(_("Only a member can match tables."))
    left, right = (open_table(member, pk).table for pk in (call.left, call.right))
    saved = matches_for(member).filter(left_table=left, right_table=right, rule_data__kind=call.kind)
    match = (None if call.keys else saved.last()) or draft(context.scope, call.kind, left, right)
    if call.keys:
        match.rule_data |= {
            name: [(p.left, p.right) for p in getattr(call, name)] for name in ("keys", "compare")
        }
    result, formats = Result(match, context.scope), browser_formats()
    check_rule(result.rule, *(side.columns for side in result.sides.values()))
    pairings = [each for each in result.pairings if call.only in ("", each.place)]
    end, shown = call.offset + AT_ONCE, []
    for each in (labels.shown_pairing(result, one, formats) for one in pairings[call.offset : end]):
        rows: dict[str, Any] = {
            side: [f"{row} ({row.path})" for row in getattr(each, side)] for side in result.sides
        }
        shown.append(
            dict(rows.items(), status=each.pairing.place, further_rows=each.more, reason=each.reason)
        )
    data = {
        "counts": result.counts,
        "groups": shown,
        "next_offset": end if end < len(pairings) else None,
        "sums": labels.account_grid(result, formats),
        "remarks": [*result.remarks(), *rule_in_words(result.rule, formats), labels.scope_note()],
    }
    return ToolResult.of(data, documents=result.document_ids)


declare(
    Tool(
        "match_tables",
        gettext_noop(
            "Match two saved tables: invoices against payments, invoice lines against orders or prices, or "
            "any two by columns. Gives what differs, is suggested, has no counterpart and agrees, each with "
            "its reason. A saved match of the two is used, with its rule and people's decisions."
        ),
        MatchCall,
        _match,
        lambda event, path: _("Matching two tables"),
        offered=True,
    )
)
