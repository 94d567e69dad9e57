"""The short notation in which a model writes a recipe. Spelled out as JSON it would be five times as long."""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, ValidationError

from extraction.llm.questions import LINE_AMOUNT, Question
from extraction.llm.replies import Draft, DraftKind
from extraction.plan import ColumnType
from extraction.recipes.recipe import (
    Cards,
    Entries,
    Join,
    Lines,
    Origin,
    Place,
    Recipe,
    RecipeField,
    RecordKind,
    Sign,
)
from extraction.roles import DATES

Headers = Sequence[tuple[str, ...]]

# Fields that a recipe may add for the checks alone.
CHECKED = {f"check_{role}": role for role in ("amount", "quantity", "unit_price", "balance", "position")}
_TOKEN = re.compile(r"`[^`]*`|[+=]|[^\s`+=,]+")
_WHERE = {"filled": "filled_above", "lookup": "look_up"} | {
    word: word for word in ("row", "details", "above", "below", "document")
}
_FILTERS = {"match": "pattern", "unless": "unless", "after": "after", "until": "until"}
_NUMBERS = {"cell": "cell", "down": "offset", "keycell": "key_cell", "within": "reach"}
_TEXTS = {"label": "label", "part": "part", "not": "unless"}


class NotationError(ValueError):
    """Its message is for the model."""


class LayoutRecipe(BaseModel):
    """A recipe, and what its writer says of the lines and columns that it does not copy."""

    recipe: Recipe
    # Lines that look like records and are none, and lines with records that have to be read as text.
    ignore: tuple[Lines, ...] = ()
    read: tuple[Lines, ...] = ()
    # The keys of the columns that the document prints nowhere.
    absent: tuple[str, ...] = ()

    @property
    def sourced(self) -> set[str]:
        return {field.name for kind in self.recipe.kinds if not kind.is_auxiliary for field in kind.fields}


def column_type(question: Question) -> ColumnType:
    if question.type == "number or date":
        return "date" if question.role in DATES else "number"
    return question.type


def parse_draft(draft: Draft, questions: Sequence[Question], headers: Headers) -> LayoutRecipe:
    by_key = {question.key: question for question in questions}
    try:
        return LayoutRecipe(
            recipe=Recipe(
                kinds=(
                    *(_kind(kind, [], by_key, headers, is_auxiliary=True) for kind in draft.lists),
                    *(_kind(kind, draft.shared, by_key, headers) for kind in draft.kinds),
                ),
                entries=tuple(_Parser(text, headers).entries() for text in draft.entries),
                cards=tuple(_Parser(text, headers).cards() for text in draft.cards),
            ),
            ignore=tuple(_Parser(text, headers).selection()[0] for text in draft.ignore),
            read=tuple(_Parser(text, headers).selection()[0] for text in draft.read),
            absent=tuple(key for key in draft.absent if key in by_key),
        )
    except ValidationError as error:
        first = error.errors()[0]
        given = "" if isinstance(first["input"], dict) else f" ({str(first['input'])[:100]})"
        raise NotationError(first["msg"] + given) from None


def _kind(
    draft: DraftKind,
    shared: Sequence[str],
    questions: Mapping[str, Question],
    headers: Headers,
    *,
    is_auxiliary: bool = False,
) -> RecordKind:
    lines, stop = _Parser(draft.lines, headers).selection()
    fields = []
    written = dict(field for text in (*shared, *draft.fields) for field in _Parser(text, headers).fields())
    for name, origins in _keys_first(written):
        question = questions.get(name)
        kind = column_type(question) if question else "number" if name in CHECKED else "text"
        if any(origin.constant for origin in origins) and (kind != "text" or (question and question.role)):
            raise NotationError(f"“{name}” has to be copied from the document, so `say` cannot give it.")
        if kind != "boolean":
            role = "amount" if name == LINE_AMOUNT else CHECKED.get(name, "")
            fields.append(RecipeField(name=name, type=kind, role=role, origins=origins))
    return RecordKind(
        name=draft.name,
        is_auxiliary=is_auxiliary,
        lines=lines,
        details_end=stop,
        fields=tuple(fields),
        required=tuple(draft.required),
    )


def _keys_first(fields: Mapping[str, tuple[Origin, ...]]) -> list[tuple[str, tuple[Origin, ...]]]:
    """So the model may write the fields in any order."""
    needs = {name: [key for origin in origins for key in origin.needs] for name, origins in fields.items()}
    for name, keys in needs.items():
        if unknown := set(keys) - fields.keys():
            raise NotationError(f"“{name}” needs the key “{min(unknown)}”, which is no field beside it.")
    try:
        return [(name, fields[name]) for name in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise NotationError(f"These fields need each other as keys: {', '.join(error.args[1])}") from None


class _Parser:
    def __init__(self, text: str, headers: Headers) -> None:
        self.text, self.headers = text, headers
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]
        if text.count("`") % 2:
            raise self._error("A backtick is not closed")

    def selection(self) -> tuple[Lines, str]:
        """The lines, and the pattern that ends a record's details."""
        filters: dict[str, Any] = {}
        stop = ""
        while self.tokens:
            if self._take("stop"):
                stop = self._quoted()
            elif not self._filter(filters):
                raise self._unexpected()
        if not filters:
            raise self._error("No lines are selected")
        return Lines(**filters), stop

    def cards(self) -> Cards:
        given = self._blocks("width", "height")
        if missing := {"width", "height"} - given.keys():
            raise self._error(f"“{max(missing)}” is missing")
        return Cards(**given)

    def entries(self) -> Entries:
        return Entries(**self._blocks("stop", "end", "height"))

    def _blocks(self, *options: str) -> dict[str, Any]:
        """The first lines of blocks, and the options that are given for them."""
        filters: dict[str, Any] = {}
        given: dict[str, Any] = {}
        while self.tokens:
            if word := self._take(*options):
                given[word] = self._number() if word in ("width", "height") else self._quoted()
            elif not self._filter(filters):
                raise self._unexpected()
        if "pattern" not in filters:
            raise self._error("“match” is missing")
        return given | {"lines": Lines(**filters)}

    def fields(self) -> list[tuple[str, tuple[Origin, ...]]]:
        """Several names may share their sources, as those that come from one list do."""
        names = self._words("=")
        origins = [self._expect("=")._origin()]
        while self._take("or"):
            origins.append(self._origin())
        if self.tokens:
            raise self._unexpected()
        return [(name, tuple(origin.model_copy() for origin in origins)) for name in names]

    def _origin(self) -> Origin:
        if self._take("say"):
            return Origin(constant=self._quoted())
        if self._take("from"):
            kind = self._next(r"[\w-]{1,50}", "A list's name")
            keys = self._expect("by")._words("or", "ordered")
            return Origin(join=Join(kind=kind, keys=tuple(keys), in_order=bool(self._take("ordered"))))
        given = self._place()
        given["every"] = bool(self._take("all"))
        joined = []
        while self._take("+"):
            joined.append(Place(**self._place()))
        given["separator"] = self._quoted() if self._take("with") else " "
        sign: Any = self._take("negative", "positive", "reversed") or "printed"
        if sign == "negative" and self._take("when"):
            pattern = self._quoted()
            sign = Sign(negative=pattern, place=Place(**self._expect("at")._place()))
        return Origin(**given, joined=tuple(joined), sign=sign)

    def _place(self) -> dict[str, Any]:
        given: dict[str, Any] = {}
        filters: dict[str, Any] = {}
        while True:
            if word := self._take(*_WHERE):
                given |= {"where": _WHERE[word], "key": self._word() if word == "lookup" else ""}
            elif word := self._take(*_NUMBERS):
                given[_NUMBERS[word]] = self._number()
            elif word := self._take(*_TEXTS):
                given[_TEXTS[word]] = self._quoted()
            elif not self._filter(filters):
                break
        if not given and not filters:
            raise self._unexpected()
        return given | {"lines": Lines(**filters) if filters else None}

    def _filter(self, filters: dict[str, Any]) -> bool:
        if word := self._take(*_FILTERS):
            filters[_FILTERS[word]] = self._quoted()
        elif self._take("width"):
            filters["width"] = self._number()
        elif self.tokens and (table := re.fullmatch(r"[Tt](\d{1,4})", self.tokens[-1])):
            if not 1 <= int(table[1]) <= len(self.headers):
                raise self._error(f"There is no table {table[0]}")
            self.tokens.pop()
            filters["header"] = self.headers[int(table[1]) - 1]
        else:
            return False
        return True

    def _take(self, *words: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in words else None

    def _expect(self, word: str) -> "_Parser":
        if not self._take(word):
            raise self._error(f"“{word}” is missing")
        return self

    def _next(self, pattern: str, what: str) -> str:
        if not self.tokens or not re.fullmatch(pattern, self.tokens[-1], re.DOTALL):
            raise self._error(f"{what} is missing")
        return self.tokens.pop()

    def _word(self) -> str:
        return self._next(r"[a-z0-9_]{1,50}", "A key")

    def _words(self, *ends: str) -> list[str]:
        words = [self._word()]
        while self.tokens and self.tokens[-1] not in ends:
            words.append(self._word())
        return words

    def _number(self) -> int:
        return int(self._next(r"-?[0-9]{1,4}", "A number"))

    def _quoted(self) -> str:
        return self._next(r"`.*`", "A text in backticks")[1:-1]

    def _unexpected(self) -> NotationError:
        return self._error(f"“{self.tokens[-1]}” is not understood" if self.tokens else "A place is missing")

    def _error(self, fault: str) -> NotationError:
        return NotationError(f"{fault} in: {self.text[:300]}")
