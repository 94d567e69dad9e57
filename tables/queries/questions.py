"""Parses questions such as "sum per vendor and month" without a model. Gives up on any unknown word."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel

from extraction.kinds import DOCUMENT_KINDS
from extraction.plan import Plan
from extraction.roles import DATES, LINE_AMOUNTS, TOTALS, role_of
from extraction.vocabulary import keys_of, lexicon
from tables.queries.rows import shape_of
from tables.queries.subjects import Shape

FUNCTIONS = ("sum", "count", "avg", "min", "max")
PERIODS = ("month", "quarter", "year")
_AMOUNTS = LINE_AMOUNTS | TOTALS
_STAND_INS = {
    **dict.fromkeys(("date", "issue_date"), "document_date"),
    **{"seller": "document_seller", "document_number": "document_number"},
    **{"currency": "currency", "file": "source"},
}


class TableQuestion(BaseModel):
    """A parsed question. Columns are identified by their SQL names."""

    # Each function with its column. A count has none, or `source` to count documents.
    figures: list[tuple[str, str]] = []
    # Columns, or one of `PERIODS` with the date column.
    groups: list[tuple[str, str]] = []
    year: tuple[int, str] | None = None
    # Empty for the first figure.
    order: str | None = None
    descending: bool = False
    top: int = 0


class _Word(NamedTuple):
    kind: Literal["cue", "column", "record", "number"]
    name: str
    # The column that a cue such as "total" can also mean.
    column: str = ""


def _family(type: str) -> str:
    return {"integer": "number", "float": "number", "timestamp": "date"}.get(type, type)


class _Columns:
    def __init__(self, shape: Shape) -> None:
        self.types = {column.name: _family(column.type) for column in shape.columns}
        self.own, self.added = [column.name for column in shape.own], shape.added_names
        numbers = [name for name in self.own if self.types[name] == "number"]
        dates = [name for name in self.own if self.types[name] == "date"]
        self.amount = (
            self._among(LINE_AMOUNTS) or self._among(TOTALS) or (numbers[0] if len(numbers) == 1 else "")
        )
        self.date = self._among({"date", "issue_date"}) or next(
            iter(dates), self.added.get("document_date", "")
        )

    def _among(self, roles: frozenset[str] | set[str]) -> str:
        typed = (name for name in self.own if self.types[name] != "text")
        return next((name for name in typed if role_of(name) in roles), "")

    def with_role(self, role: str) -> str:
        if own := next((name for name in self.own if role_of(name) == role), ""):
            return own
        if role in ("amount", "total"):
            return self._among(_AMOUNTS)
        if role == "date":
            return self._among(DATES) or self.date
        return self.added.get(_STAND_INS.get(role, ""), "")

    def at(self, keys: list[str], first: int) -> tuple[int, str]:
        """Where the longest name of a column ends, and that column."""
        found = [(first, "")]
        for name in self.own:
            own = keys_of(name)
            said = "".join(keys[first : first + len(own)])
            if own and said in ("".join(own) + ending for ending in ("", "s", "n", "en", "e")):
                found.append((first + len(own), name))
        if hit := lexicon("roles").at(keys, first):
            found.append((hit.stop, self.with_role(hit.name)))
        elif (basis := lexicon("basis").exact(keys[first : first + 1])) in ("net", "gross"):
            found.append(
                (first + 1, self._among({"net_amount", "net_total"} if basis == "net" else {"gross_amount"}))
            )
        return max((each for each in found if each[1]), key=lambda each: each[0], default=found[0])


def _words(keys: list[str], columns: _Columns) -> Iterator[_Word | None]:
    first = 0
    while first < len(keys):
        stop, column = columns.at(keys, first)
        found: list[tuple[int, _Word | None]] = []
        if cue := lexicon("query").at(keys, first):
            found.append((cue.stop, _Word("cue", cue.name, column if stop == cue.stop else "")))
        if record := lexicon("records").at(keys, first):
            found.append((record.stop, _Word("record", record.name, column if stop == record.stop else "")))
        if column:
            found.append((stop, _Word("column", column, column)))
        if keys[first].isascii() and keys[first].isdigit() and len(keys[first]) <= 4:
            found.append((first + 1, _Word("number", keys[first])))
        elif count := lexicon("counts").exact(keys[first : first + 1]):
            found.append((first + 1, _Word("number", count)))
        first, word = max(found, key=lambda each: each[0], default=(len(keys), None))
        yield word


class _Parser:
    def __init__(self, shape: Shape) -> None:
        self.columns, self.kind = _Columns(shape), shape.kind
        self.question = TableQuestion()
        self.functions: list[str] = []
        self.measures: list[str] = []
        self.cues: set[str] = set()
        # The role of the next column: "per", "sorted" or the aggregate.
        self.mode = ""
        self.counted = ""
        self.has_noun = False
        self.before = ""

    def take(self, word: _Word) -> bool:
        understood = self._take(word)
        self.before = word.name
        return understood

    def _take(self, word: _Word) -> bool:
        if word.kind == "number":
            if self.before in ("min", "max"):
                # "Max 500" is a condition.
                return False
            if re.fullmatch(r"(19|20)\d\d", word.name):
                self.question.year = (int(word.name), self.columns.date)
                # "Im Jahr 2025" names no period to group by.
                if self.before == "year":
                    self.question.groups = self.question.groups[:-1]
            else:
                self.question.top = int(word.name)
            return int(word.name) > 0
        if word.kind == "record":
            return self._record(word)
        if word.kind == "column":
            return self._column(word.name)
        if word.name in PERIODS:
            if self.mode == "sorted":
                self.question.order = self.columns.date
            else:
                self.question.groups.append((word.name, self.columns.date))
        elif word.name in FUNCTIONS:
            self._function(word)
        elif word.name == "sorted" and self.mode == "per" and self.before in self.columns.types:
            # "Nach Betrag sortieren".
            self.question.order = self.before
            self.question.groups = [group for group in self.question.groups if group != ("", self.before)]
            self.measures = [name for name in self.measures if name != self.before]
        elif word.name in ("per", "sorted"):
            # In "sort descending by date", the sorting still waits for its column.
            waits = self.mode == "sorted" and self.question.order is None
            self.mode = "sorted" if waits else word.name
        self.cues |= {"top", "ascending"} if word.name == "bottom" else {word.name}
        return True

    def _function(self, word: _Word) -> None:
        if self.mode == "sorted":
            self.question.order = word.column if word.name == "sum" else ""
        elif word.column and word.name == "sum" and self.functions and "and" not in self.cues:
            self.measures.append(word.column)
        else:
            self.functions.append(word.name)

    def _record(self, word: _Word) -> bool:
        of_documents = word.name in DOCUMENT_KINDS
        if "source" not in self.columns.added:
            # A dataset's rows may be anything, and have no documents to count.
            self.has_noun |= not self.mode
            return bool(word.column) and self._column(word.column) if self.mode else word.name == "row"
        if self.mode and of_documents:
            return self._column(self.columns.added["source"])
        if self.mode:
            return bool(word.column) and self._column(word.column)
        self.has_noun = True
        if word.name in (self.kind, "row"):
            return True
        # Any other noun asks for another table, unless this one's documents are counted.
        self.counted = self.columns.added["source"]
        return of_documents and self.functions == ["count"] and "every" not in self.cues

    def _column(self, name: str) -> bool:
        type = self.columns.types[name]
        ranks = self.question.top or "top" in self.cues
        if self.mode == "sorted":
            self.question.order = name
        elif self.mode == "per" and not (type == "number" and (ranks or self.question.groups)):
            self.question.groups.append(("", name))
        elif type == "number" or (type == "date" and {"min", "max"} & {*self.functions}):
            self.measures.append(name)
        elif self.functions == ["count"] and not ranks:
            self.counted = name
        elif ranks or {"min", "max"} & {*self.functions}:
            self.question.groups.append(("", name))
            self.cues.add("top")
        else:
            return False
        return True

    def _fits(self, function: str, column: str) -> bool:
        type = self.columns.types.get(column)
        return function == "count" or type == "number" or (type == "date" and function in ("min", "max"))

    def finish(self, earlier: TableQuestion | None) -> TableQuestion | None:
        question, cues, functions = self.question, self.cues, list(dict.fromkeys(self.functions))
        ranks = bool(question.top) and bool({"top", "min", "max", "latest", "earliest"} & cues)
        if question.top and not ranks:
            return None
        if ranks := ranks or bool({"top", "latest", "earliest"} & cues):
            question.top = question.top or (10 if "top" in cues and not {"min", "max"} & cues else 1)
            functions = [function for function in functions if function not in ("min", "max")]
        if not (functions or ranks or "sorted" in cues or question.groups):
            return None
        if not functions and self.has_noun and "every" in cues:
            return None
        measures = list(dict.fromkeys(self.measures)) or [self.columns.amount]
        if earlier and earlier.figures and not (functions or self.measures or self.has_noun):
            question.figures, question.year = earlier.figures, question.year or earlier.year
            question.groups = question.groups or earlier.groups
        elif functions or question.groups:
            for function in functions or ["sum" if measures[0] else "count"]:
                question.figures += [
                    (function, c) for c in ([self.counted] if function == "count" else measures)
                ]
        if ranks and question.order is None:
            by_date = {"latest", "earliest"} & cues
            question.order = self.columns.date if by_date else "" if question.figures else measures[0]
        falls = ranks and not {"min", "earliest"} & cues
        question.descending = "descending" in cues or (falls and "ascending" not in cues)
        if question.order is None and {"sorted", "descending", "ascending"} & cues:
            question.order = ""
        named = [name for _kind, name in (*question.groups, *filter(None, [question.year]))]
        has_columns = all(named) and all(self._fits(*figure) for figure in question.figures)
        return question if has_columns and (question.figures or question.order) else None


def question_about(request: str, shape: Shape, earlier: TableQuestion | None = None) -> TableQuestion | None:
    """None unless the request is wholly a question to such a table. It may refine an earlier one."""
    parser = _Parser(shape)
    words = _words(keys_of(request), parser.columns)
    return parser.finish(earlier) if all(word and parser.take(word) for word in words) else None


def question_in(request: str, plan: Plan, earlier: TableQuestion | None = None) -> TableQuestion | None:
    """The same for a plan's table, whose rows it does not need."""
    return question_about(request, shape_of(plan), earlier)
