"""What to extract: the one description that planners write and readers follow."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from parsing.values.text_search import fold

ColumnType = Literal["text", "number", "date", "boolean"]
Operator = Literal["eq", "ne", "gt", "gte", "lt", "lte", "contains", "lacks", "about"]
MOST_COLUMNS = 60
MOST_CHOICES = 300


class Column(BaseModel):
    name: str = Field(description="The column's heading, in the user's words and language.")
    type: ColumnType = "text"
    description: str = Field(
        default="", description="What belongs in it, where the name alone is not enough."
    )
    per_document: bool = Field(
        default=False, description="True for a value of the whole document, such as its date."
    )
    # The only values that a column of text may have; empty for any.
    choices: SkipJsonSchema[list[str]] = []
    # Code works out a column with a formula from the row's other cells. No reader sees it.
    formula: SkipJsonSchema[str] = ""
    # Its name before it was renamed, by which readers still know it.
    read_as: SkipJsonSchema[str] = ""


class Condition(BaseModel):
    """Code judges comparisons, `contains` and `lacks`; `about` needs a judgement of meaning."""

    text: str = Field(description="The condition in the user's words.")
    operator: Operator = "about"
    subject: str = Field(
        default="", description="The column or printed value that is tested; empty for all text."
    )
    values: list[str] = Field(
        default=[], description="Decimal numbers, ISO dates, years or words. Any one of them may match."
    )
    currency: str = Field(
        default="", description="The ISO code, where the user gives an amount with a currency."
    )
    # Only the built-in planner sets these: the words count only as whole words; `about` is meant the other
    # way round, as in "everything but hardware".
    whole_words: SkipJsonSchema[bool] = False
    negated: SkipJsonSchema[bool] = False
    # A further `Condition` that will do instead, as in "over 500 or under 10".
    otherwise: SkipJsonSchema[dict[str, Any] | None] = None

    def renamed(self, names: Mapping[str, str]) -> "Condition":
        subject = next((new for old, new in names.items() if fold(old) == fold(self.subject)), self.subject)
        otherwise = self.otherwise and Condition.model_validate(self.otherwise).renamed(names).model_dump()
        return self.model_copy(update={"subject": subject, "otherwise": otherwise})

    def alternatives(self) -> list["Condition"]:
        return [self, *(Condition.model_validate(self.otherwise).alternatives() if self.otherwise else [])]


class Selection(BaseModel):
    """Which documents are read. An empty list selects everything."""

    collections: list[str] = []
    folders: list[str] = []
    years: list[int] = []
    terms: list[str] = Field(default=[], description="Names or identifiers; any one selects a document.")


class Rank(BaseModel):
    """The order of the table's rows. It is applied to the whole table, so no reader sees it."""

    column: str = Field(description="The name of one of the columns.")
    descending: bool = True
    count: int = Field(default=0, ge=0, description="How many rows stay. 0 keeps all.")


class SourceChoice(BaseModel):
    """Where a person wants a column read from, in the documents of one layout."""

    column: str
    # As `layout_key` gives it, and the key of one of `extraction.recipes.choices.options_for`.
    layout: str
    source: str


class Plan(BaseModel):
    selection: Selection = Selection()
    unit: Literal["document", "record"]
    record: str = Field(description="What one row is, such as 'invoice line' or 'contract'.")
    columns: list[Column]
    row_conditions: list[Condition] = []
    document_conditions: list[Condition] = []
    # The kinds of document that the records must come from, as in "the lines of all orders". Empty for any.
    kinds: list[str] = []
    rank: Rank | None = None
    choices: SkipJsonSchema[list[SourceChoice]] = []
    language: Literal["de", "en"] = "en"

    def renamed(self, names: Mapping[str, str]) -> "Plan":
        """With new names for some columns, wherever it refers to them outside formulas."""
        plan = self.model_copy(deep=True)
        for column in plan.columns:
            column.name = names.get(column.name, column.name)
        uses: list[SourceChoice | Rank] = [*plan.choices, *filter(None, [plan.rank])]
        for use in uses:
            use.column = names.get(use.column, use.column)
        for conditions in (plan.row_conditions, plan.document_conditions):
            conditions[:] = [condition.renamed(names) for condition in conditions]
        return plan

    @property
    def columns_to_read(self) -> list[Column]:
        return [column for column in self.columns if not column.formula]

    def with_choice(self, choice: SourceChoice) -> "Plan":
        """A choice without a source removes the earlier one."""
        others = [one for one in self.choices if (one.column, one.layout) != (choice.column, choice.layout)]
        return self.model_copy(update={"choices": others + [choice] * bool(choice.source)})
