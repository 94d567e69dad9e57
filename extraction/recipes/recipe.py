"""What a recipe consists of. It names labels and positions of a layout, and no value of a document."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from extraction.plan import ColumnType
from extraction.recipes.patterns import Pattern


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Lines(_Data):
    """Selects lines of a document. All conditions that are given must hold."""

    header: tuple[str, ...] | None = Field(
        default=None, description="Rows of the tables with exactly this header."
    )
    width: int | None = Field(default=None, ge=1, description="Lines with this number of cells.")
    pattern: Pattern = Field(default="", description="Lines in which this is found.")
    unless: Pattern = Field(default="", description="No lines in which this is found.")
    after: Pattern = Field(default="", description="Only lines below one in which this is found.")
    until: Pattern = Field(
        default="", description="No lines from one in which this is found to the next `after`."
    )
    # The indexes of lines, in order. They hold for one document, so a recipe that has them is not stored.
    at: SkipJsonSchema[tuple[int, ...] | None] = None


class Place(_Data):
    """Where a value is printed: first a line, then a cell or label in it, then a part of that."""

    where: Literal["row", "details", "above", "below", "filled_above", "document", "look_up"] = Field(
        default="row",
        description="row: the record's line. details: that line and those up to the next record. "
        "above, below: the nearest line that gives a value, such as a group's heading or the page's header. "
        "filled_above: the last record's line that gives a value. document: the first line that does. "
        "look_up: the line elsewhere that holds the value of the field `key`.",
    )
    lines: Lines | None = Field(default=None, description="Only these lines count.")
    key: str = Field(default="", description="For look_up: the name of an earlier field.")
    key_cell: int | None = Field(default=None, ge=1, description="For look_up: the cell that holds the key.")
    reach: int = Field(default=0, ge=0, le=50, description="For look_up: search this many further lines too.")
    offset: int = Field(default=0, ge=-50, le=50, description="Go this many lines further down.")
    cell: int | None = Field(default=None, ge=1, description="The cell of the line, counted from 1.")
    label: str = Field(default="", description="The value stands after this label, or under it.")
    part: Pattern = Field(default="", description="The value is the first group of this pattern.")
    unless: Pattern = Field(
        default="", description="A text in which this is found is no value, as in 'see below'."
    )


class Sign(_Data):
    """A mark or section title that makes a number negative, such as S in a column of S and H."""

    place: Place
    negative: Pattern
    positive: Pattern = Field(
        default="", description="A mark that makes it positive, such as CR on an account."
    )


class Join(_Data):
    """The field of the same name in the record of an earlier kind whose keys have the same values."""

    kind: str
    keys: tuple[str, ...] = Field(min_length=1)
    in_order: bool = Field(default=False, description="Records with equal keys pair off in their order.")


class Origin(Place):
    """A place, and what turns its text into the value."""

    joined: tuple[Place, ...] = Field(default=(), description="Further places, whose texts are appended.")
    separator: str = Field(
        default=" ", pattern=r"^[ ,;:/–-]{0,3}$", description="What stands between the appended texts."
    )
    every: bool = Field(default=False, description="Append the texts of all further lines that give one.")
    constant: str = Field(default="", max_length=100, description="Instead of a place: the name of the kind.")
    join: Join | None = Field(default=None, description="Instead of a place.")
    sign: Literal["printed", "negative", "positive", "reversed"] | Sign = "printed"
    power: int = Field(default=0, ge=-12, le=12, description="Multiply by ten to this power.")

    @property
    def needs(self) -> list[str]:
        """The fields whose values it looks up."""
        places = (self, *self.joined, *([self.sign.place] if isinstance(self.sign, Sign) else []))
        looked_up = [place.key for place in places if place.where == "look_up"]
        return [*looked_up, *(self.join.keys if self.join else ())]


class RecipeField(_Data):
    name: str
    type: ColumnType = "text"
    # What it means to the checks, in the words of `extraction.roles`: amount, quantity, balance and so on.
    role: str = ""
    origins: tuple[Origin, ...] = Field(description="The first that gives a value of the type counts.")


class RecordKind(_Data):
    """One kind of record. Two blocks side by side are two kinds with the same lines."""

    name: str = ""
    is_auxiliary: bool = Field(default=False, description="Its records only serve joins.")
    lines: Lines
    details_end: Pattern = Field(
        default="", description="A line in which this is found ends a record's details."
    )
    fields: tuple[RecipeField, ...]
    required: tuple[str, ...] = Field(
        default=(), description="A line is a record only if these fields have values."
    )

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        earlier: set[str] = set()
        for field in self.fields:
            if any(key not in earlier for origin in field.origins for key in origin.needs):
                raise ValueError(f"The key of a look-up for “{field.name}” must name an earlier field.")
            earlier.add(field.name)
        if unknown := set(self.required) - earlier:
            raise ValueError(f"There is no field “{min(unknown)}”.")
        return self


class Cards(_Data):
    """Blocks that are printed side by side."""

    lines: Lines = Field(description="Their first lines.")
    width: int = Field(ge=1, description="The cells that one of them has in that line.")
    height: int = Field(ge=1, le=50, description="Their lines, at most.")


class Entries(_Data):
    """Entries that wrap over lines. The next one, a ruled line or a table's next row ends each."""

    lines: Lines = Field(description="Their first lines.")
    stop: Pattern = Field(default="", description="A line in which this is found is not part of one.")
    end: Pattern = Field(default="", description="Their last words, after which the next may begin at once.")
    height: int = Field(default=50, ge=1, le=50, description="Their lines, at most.")


class Recipe(_Data):
    kinds: tuple[RecordKind, ...]
    cards: tuple[Cards, ...] = ()
    entries: tuple[Entries, ...] = ()

    @model_validator(mode="after")
    def _joins_exist(self) -> Self:
        earlier: dict[str, set[str]] = {}
        for kind in self.kinds:
            for field in kind.fields:
                for join in (origin.join for origin in field.origins if origin.join):
                    if join.kind not in earlier:
                        raise ValueError(f"No list “{join.kind}” comes before the one that uses it.")
                    if missing := {field.name, *join.keys} - earlier[join.kind]:
                        raise ValueError(f"The list “{join.kind}” has no field “{min(missing)}”.")
            earlier[kind.name] = earlier.get(kind.name, set()) | {field.name for field in kind.fields}
        return self
