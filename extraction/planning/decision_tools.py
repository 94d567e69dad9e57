"""The tools with which a model ends its search: select documents, reply in words, or follow up."""

from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import AfterValidator, BaseModel, Field

from agents.tools import Tool, ToolContext, ToolResult, declare
from extraction.kinds import kind_of_noun, kinds_in
from extraction.plan import Column, Condition, Plan, Rank, Selection
from extraction.planning.commands import Action
from extraction.planning.search_tools import scope_in
from extraction.planning.selection import Resolved, resolve
from parsing.values.text_search import fold
from tenants.errors import Refusal

EXAMPLES = 8
# Cut here and not limited in the schema: some servers refuse the grammar for a long limit.
Words = Annotated[str, AfterValidator(lambda text: text.strip()[:500])]


class WantedColumn(Column):
    computed: Literal["", "notice_deadline", "term_end", "earliest_end"] = Field(
        "", description="Only for a contract's deadlines."
    )

    def column(self) -> Column:
        # The schema offers none of these, and nothing here checks them.
        fields = self.model_dump(exclude={"formula", "choices", "read_as", "computed"})
        return Column(**fields, formula=self.computed)


class Wanted(BaseModel):
    collections: list[Words] = Field([], description="Technical names. Empty for all.")
    folders: list[Words] = Field(
        [], description="Paths within a collection, with all below them. Empty for all."
    )
    years: list[int] = Field([], description="Of the document's own date. Empty for all.")
    terms: list[Words] = Field(
        [], max_length=50, description="Names or identifiers, never the subject sought. Any one selects."
    )
    unit: Literal["document", "record"] = Field(
        description="A row is a whole document, or a record within one."
    )
    record: Words = Field(description="What one row is, such as 'invoice line' or 'contract'.")
    columns: list[WantedColumn] = Field(min_length=1, max_length=60)
    row_conditions: list[Condition] = Field([], description="Which rows stay.")
    document_conditions: list[Condition] = Field([], description="What a whole document must be.")
    rank: Rank | None = Field(None, description="Only for an order, or for 'the 3 most expensive'.")
    outside: list[Words] = Field([], description="Places that the user asks for and that are not available.")

    def plan(self, language: str) -> Plan:
        plain = (one.column() for one in self.columns)
        named = {fold(column.name): column for column in plain if column.name.strip()}
        if not named:
            raise Refusal("Every column needs a name.")
        if self.rank and fold(self.rank.column) not in named:
            raise Refusal("The rank must name one of the columns.")
        return Plan(
            rank=self.rank and self.rank.model_copy(update={"column": named[fold(self.rank.column)].name}),
            selection=Selection.model_validate(self.model_dump(include=set(Selection.model_fields))),
            unit=self.unit,
            record=self.record,
            columns=list(named.values()),
            row_conditions=self.row_conditions,
            document_conditions=self.document_conditions,
            kinds=kinds_in(self.record) if kind_of_noun(self.record) == "line" else [],
            language="de" if language == "de" else "en",
        )


class InWords(BaseModel):
    text: str = Field(min_length=1, description="Without file names or values from documents.")
    suggestions: list[Words] = Field(
        [], max_length=4, description="Whole requests that the user could send next."
    )


class FollowUp(BaseModel):
    action: Action = Field(
        description="continue: the next part or rows. everything: all remaining parts at once. retry: the "
        "failed files. left_out: also the documents that the selection left out. in_full: the partly read "
        "documents."
    )


def _report(resolved: Resolved) -> str:
    lines = [f"{len(resolved.selected)} of {len(resolved.in_scope)} documents are selected."]
    lines += [f"Left out by {reason}: {count}." for reason, count in resolved.left_out.items()]
    if resolved.unreadable:
        lines.append(f"Not readable, which the summary will say: {len(resolved.unreadable)}.")
    lines += [f"Not in scope: {name}" for name in resolved.outside]
    return "\n".join(lines)


def _select(context: ToolContext, wanted: Wanted) -> ToolResult:
    plan = wanted.plan("en")
    resolved = resolve(scope_in(context), plan.selection)
    earlier = context.state.get("wanted")
    repeated = earlier is not None and Wanted.model_validate(earlier).plan("en").selection == plan.selection
    context.state["wanted"] = wanted.model_dump(mode="json")
    # The overview has shown the folders' counts already; what terms find is news.
    foreseen = bool(resolved.selected) and not resolved.outside and not wanted.terms
    examples = resolved.selected[:: max(1, len(resolved.selected) // EXAMPLES)][:EXAMPLES]
    lines = [_report(resolved), *(f"Example: {example.path}" for example in examples)]
    lines.append("If this is what the user means, answer OK. Otherwise call select again.")
    return ToolResult(
        "\n".join(lines),
        [example.document for example in examples],
        {"count": len(resolved.selected), "in_scope": len(resolved.in_scope)},
        final=foreseen or repeated,
    )


def _reply(context: ToolContext, words: InWords) -> ToolResult:
    context.state["words"] = words.model_dump()
    return ToolResult("Sent.", final=True)


def _follow_up(context: ToolContext, follow_up: FollowUp) -> ToolResult:
    context.state["action"] = follow_up.action
    return ToolResult("Started.", final=True)


def _describe_selection(event: dict[str, Any], path: str) -> str:
    words = ngettext(
        "Selected %(count)s of %(in_scope)s document",
        "Selected %(count)s of %(in_scope)s documents",
        event["in_scope"],
    )
    return words % event


SELECT = declare(
    Tool(
        "select",
        "Describe the documents, columns and rows of the table. Code resolves this and reads every document.",
        Wanted,
        _select,
        _describe_selection,
        parallel=False,
    )
)
REPLY = declare(
    Tool(
        "reply",
        "Answer in words and make no table.",
        InWords,
        _reply,
        lambda event, path: _("No table is needed"),
        parallel=False,
    )
)
FOLLOW_UP = declare(
    Tool(
        "follow_up",
        "Go on with the last table, without changing its columns or conditions.",
        FollowUp,
        _follow_up,
        lambda event, path: _("Going on with the last table"),
        parallel=False,
    )
)
