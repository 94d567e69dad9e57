"""A query's result as typed values, and as texts in the reader's locale."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

from babel.dates import format_date
from django.utils.translation import gettext as _

from agents.universal.queries import ShownQuery, as_text
from parsing.values.currencies import SIGNS
from tables.results.locales import Formats
from tables.results.table import Typed

Kind = Literal["text", "currency", "whole", "number", "year", "quarter", "month", "day", "moment"]
TIMES = ("year", "quarter", "month", "day", "moment")
_FORMS: dict[Kind, str] = {
    "quarter": r"[1-9]\d{3}-Q[1-4]",
    "month": r"(19|20)\d\d-(0[1-9]|1[0-2])",
    "day": r"[1-9]\d{3}-\d\d-\d\d( 00:00:00)?",
    "moment": r"[1-9]\d{3}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?",
}
_YEAR = re.compile(r"(?i)year|jahr")
_CODES = frozenset(SIGNS.values())


@dataclass(frozen=True)
class Field:
    """One column of a result."""

    title: str
    kind: Kind
    values: list[Typed]

    @property
    def is_number(self) -> bool:
        return self.kind in ("whole", "number")

    def text(self, at: int, formats: Formats) -> str:
        value = self.values[at]
        if isinstance(value, bool):
            return _("yes") if value else _("no")
        if isinstance(value, Decimal):
            # A whole number may be an id, so it is not grouped.
            return formats.number(value, grouped=self.kind == "number")
        if isinstance(value, date):
            return formats.date(value)
        if value and self.kind == "month":
            return format_date(self.moment(at), "MMM y", locale=formats.tag.replace("-", "_"))
        if value and self.kind == "moment":
            return f"{formats.date(self.moment(at))} {value[11:]}"
        if value in ("yes", "uncertain") and self.title in ("match", _("Match")):
            return _("yes") if value == "yes" else _("uncertain")
        return value or ""

    def moment(self, at: int) -> datetime:
        """When the period in a column of `TIMES` begins."""
        text = str(self.values[at])
        if self.kind in ("day", "moment"):
            return datetime.fromisoformat(text)
        month = {"year": 1, "quarter": int(text[-1]) * 3 - 2}.get(self.kind) or int(text[5:])
        return datetime.fromisoformat(f"{text[:4]}-{month:02}-01")


def _field(title: str, values: list[Any], exact: bool) -> Field:
    filled = [value for value in values if value is not None]
    types = set(map(type, filled))

    def converted(kind: Kind, convert: Any) -> Field:
        return Field(title, kind, [None if value is None else convert(value) for value in values])

    if types == {int} and not exact:
        is_year = _YEAR.search(title) and all(1900 <= value <= 2200 for value in filled)
        return converted("year" if is_year else "whole", Decimal)
    if exact or (types and types <= {int, float}):
        # A float's last digits are noise.
        return converted("number", lambda each: Decimal(f"{each:.12g}" if type(each) is float else each))
    if types == {bool}:
        return converted("text", bool)
    if types == {str}:
        if all(set(value.split("/")) <= _CODES for value in filled):
            return converted("currency", str)
        for kind, form in _FORMS.items():
            if all(re.fullmatch(form, value, re.ASCII) for value in filled):
                with suppress(ValueError):
                    days = [date.fromisoformat(value[:10]) for value in filled if len(value) > 7]
                    if kind == "moment" and days:
                        list(map(datetime.fromisoformat, filled))
                    return converted(kind, (lambda v: date.fromisoformat(v[:10])) if kind == "day" else str)
    return converted("text", as_text)


def fields_of(query: ShownQuery) -> list[Field]:
    return [
        _field(title, [row[at] for row in query.rows], at in query.decimals)
        for at, title in enumerate(query.columns or ())
    ]
