"""What a chat's request wants matched: by its words, or as a model has understood it."""

import re
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from agents.tools import Tool, ToolContext, ToolResult, declare
from extraction.plan import Condition, Selection
from extraction.planning.decision_tools import Words
from extraction.planning.request.doubts import not_understood
from extraction.planning.rule_planner import asks_to_reconcile, plan_request
from extraction.vocabulary import keys_of, lexicon, pattern, phrases

Holds = Literal["invoices", "open_items", "bookings", "orders", "prices"]
LEFT, RIGHT = ("invoices", "open_items"), ("bookings", "orders", "prices")


class WantedSide(BaseModel):
    holds: Holds = Field(description="open_items: a list of invoices. bookings: of a bank account.")
    folders: list[Words] = Field([], max_length=20, description="Only if the user names them. Empty for all.")
    years: list[int] = Field([], max_length=20, description="Of the documents' own dates. Empty for all.")
    terms: list[Words] = Field([], max_length=20, description="Names that the user gives. Any one selects.")
    row_conditions: list[Condition] = Field([], max_length=10, description="Only if the user gives them.")
    document_conditions: list[Condition] = Field([], max_length=10, description="The same for documents.")

    @property
    def selection(self) -> Selection:
        """Lists have no title by which a reader could tell their kind, so their words select them."""
        by_words = self.holds in ("open_items", "prices") and not (self.terms or self.folders)
        terms = list(phrases("match_sides", self.holds)) if by_words else self.terms
        return Selection(folders=self.folders, years=self.years, terms=terms)


class WantedMatch(BaseModel):
    left: WantedSide = Field(description="It holds invoices or open_items.")
    right: WantedSide = Field(description="It holds bookings, orders or prices.")

    @property
    def kind(self) -> Literal["payments", "order-lines"]:
        return "payments" if self.right.holds == "bookings" else "order-lines"

    @property
    def is_possible(self) -> bool:
        return self.right.holds in RIGHT and self.left.holds in (
            LEFT if self.kind == "payments" else LEFT[:1]
        )


def _is_filler(words: str) -> bool:
    return set(keys_of(words)) <= set(keys_of(" ".join(phrases("match_words", "filler"))))


def _side(words: str, language: str) -> WantedSide | None:
    """Raises `NotUnderstood` rather than pass over a restriction."""
    nouns = {holds: re.search(pattern("match_sides", holds), words, re.I) for holds in (*LEFT, *RIGHT)}
    found = [(noun.start(), noun.end(), holds) for holds, noun in nouns.items() if noun]
    if not found:
        return None
    start, end, holds = min(found)
    before, after = words[:start], words[end:]
    if _is_filler(f"{before} {after}"):
        return WantedSide.model_validate({"holds": holds})
    # The planner knows how requests restrict invoices and bookings.
    usual = phrases("match_words", "all_bookings" if holds == "bookings" else "all_invoices", language)[0]
    every, noun = usual.split(maxsplit=1)
    leading = "".join(word for word in re.findall(r"\S+\s*", before) if not _is_filler(word))
    plan = plan_request(f"{every} {leading}{noun} {after}", language=language)
    refusal = not_understood(words.strip(), _("Name the two sides, each with a folder, a year or a seller."))
    if (
        plan is None
        or plan.rank
        # The planner takes a leading word that it does not know for a topic, as in "the red invoices".
        or (leading and not all(condition.subject for condition in plan.row_conditions))
        or not (plan.row_conditions or plan.document_conditions or plan.selection != Selection())
    ):
        raise refusal
    conditions = plan.model_dump(include={"row_conditions", "document_conditions"})
    try:
        return WantedSide.model_validate({"holds": holds, **plan.selection.model_dump(), **conditions})
    except ValidationError:
        # More folders, years or conditions than a side may have.
        raise refusal from None


def wanted_match(request: str, language: str) -> WantedMatch | None:
    """None unless the request names two sides that can be matched."""
    if not asks_to_reconcile(request):
        return None
    words = re.sub(pattern("match_words", "verb"), " ", request, flags=re.I)
    words = re.sub(rf"{pattern('match_words', 'particle')}\W*$|[.!?]\s*$", " ", words, flags=re.I)
    for link in re.finditer(pattern("match_words", "link"), words, re.I):
        halves = words[: link.start()], words[link.end() :]
        named = [lexicon("match_sides").found(keys_of(half)) for half in halves]
        if not (all(named) and named[0].isdisjoint(named[1])):
            continue
        one, other = (_side(half, language) for half in halves)
        for left, right in ((one, other), (other, one)):
            if left and right and (wanted := WantedMatch(left=left, right=right)).is_possible:
                return wanted
    return None


def _match(context: ToolContext, wanted: WantedMatch) -> ToolResult:
    if not wanted.is_possible:
        return ToolResult("Error: these two cannot be matched here. Call reply, and say so.", failed=True)
    context.state["match"] = wanted.model_dump(mode="json")
    return ToolResult("Started.", final=True)


MATCH = declare(
    Tool(
        "match",
        "Match invoices or open items with bank bookings, or invoice lines with orders or price lists.",
        WantedMatch,
        _match,
        lambda event, path: _("Matching two tables"),
        parallel=False,
    )
)
