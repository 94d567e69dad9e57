"""Narrows documents by a metadata filter, in SQL."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from difflib import SequenceMatcher
from functools import reduce
from itertools import starmap
from operator import or_
from typing import Any

from django.db.models import DecimalField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, lookups
from django.db.models.functions import Collate
from django.utils.translation import gettext as _

from knowledge.metadata.comparable import Scalar, comparable, spelled
from knowledge.metadata.facts import FACTS, NUMBERS, TEXTS
from knowledge.metadata.grammar import ConditionGroup, FilterCondition, WrongFilter, parse_filter
from knowledge.metadata.models import DocumentValue, FileValue
from knowledge.metadata.values import names_among
from knowledge.models import Document
from knowledge.scope import Scope
from parsing.values.currencies import SIGNS
from parsing.values.dates import parse_period
from parsing.values.text_search import fold
from tenants.models import Member
from tenants.storable import storable

# What files say about themselves. These keys are known even where no file has them.
_FILE_KEYS = ("title", "author", "subject", "keywords", "created", "modified", "from", "to", "cc", "date")
_CURRENCY_KEYS = ("currency", "waehrung")
LOOKUPS: dict[str, Any] = {
    "eq": lookups.Exact,
    "gt": lookups.GreaterThan,
    "gte": lookups.GreaterThanOrEqual,
    "lt": lookups.LessThan,
    "lte": lookups.LessThanOrEqual,
}


def matching(
    documents: QuerySet[Document], filter: object, reader: Member | None = None
) -> QuerySet[Document]:
    """The filter is an object or its JSON. A wrong one raises a `Refusal` that names the wrong part.

    Each key must occur in a document that the `reader` may read, or else in one of `documents`.
    """
    tree = parse_filter(filter)
    _check_keys(tree, Scope.for_member(reader).documents() if reader else documents)
    return documents.filter(_holds(tree))


def _conditions(part: ConditionGroup | FilterCondition) -> Iterator[FilterCondition]:
    if isinstance(part, FilterCondition):
        yield part
    else:
        for one in part.parts:
            yield from _conditions(one)


def _check_keys(tree: ConditionGroup | FilterCondition, documents: QuerySet[Document]) -> None:
    """A misspelt key would match no document, or under $ne every one."""
    places = {one.key: one.place for one in _conditions(tree) if one.key not in (*FACTS, *_FILE_KEYS)}
    for key, place in places.items():
        if not documents.filter(_has_value(key, Q())).exists() and documents.exists():
            names = sorted(names_among(documents), key=lambda name: -SequenceMatcher(a=key, b=name).ratio())
            message = _("No document that you can read has the key “%(key)s”. Keys include: %(names)s.")
            raise WrongFilter(place, message % {"key": key[:60], "names": ", ".join(names[:20])})


def _holds(part: ConditionGroup | FilterCondition) -> Q:
    if isinstance(part, FilterCondition):
        if part.key in FACTS:
            return _fact_holds(part)
        if part.value is None:
            return ~_has_value(part.key, Q())
        fits = _value_fits(part.comparison, part.value)
        if currency := comparable(part.value).currency:
            return _amount_holds(part.key, fits, currency)
        return _has_value(part.key, fits)
    if part.needs == "all":
        return Q(*map(_holds, part.parts))
    return _one_holds(part.parts) if part.needs == "any" else ~_one_holds(part.parts)


def _one_holds(parts: list[ConditionGroup | FilterCondition]) -> Q:
    """Alternatives for one key share their subqueries, since long lists of them are common."""
    by_key: defaultdict[str, Q] = defaultdict(Q)
    others = Q()
    for part in parts:
        if (
            isinstance(part, FilterCondition)
            and part.key not in FACTS
            and part.value is not None
            and not comparable(part.value).currency
        ):
            by_key[part.key] |= _value_fits(part.comparison, part.value)
        else:
            others |= _holds(part)
    return reduce(or_, starmap(_has_value, by_key.items()), others)


def _amount_holds(key: str, fits: Q, currency: str) -> Q:
    """Currencies are never converted. A bare number matches unless another key names a different currency."""
    same = Q(text__in={fold(sign) for sign, code in SIGNS.items() if code == currency})
    foreign = reduce(or_, (_has_value(name, ~same) for name in _CURRENCY_KEYS))
    return _has_value(key, fits & Q(currency=currency)) | (_has_value(key, fits & Q(currency="")) & ~foreign)


def _has_value(key: str, fits: Q) -> Q:
    own = DocumentValue.objects.filter(document=OuterRef("pk"), key=key, overridden=False)
    of_file = FileValue.objects.filter(content=OuterRef("content_id"), key=key)
    return Q(Exists(own.filter(fits))) | Q(Exists(of_file.filter(fits)), ~Exists(own))


def _fact_holds(condition: FilterCondition) -> Q:
    key, value, compare = condition.key, condition.value, LOOKUPS[condition.comparison]
    if value is None:
        return Q(pk__isnull=True)
    if key in NUMBERS:
        return Q(compare(ExpressionWrapper(NUMBERS[key], DecimalField()), comparable(value).number))
    text = unicodedata.normalize("NFC", storable(value) if isinstance(value, str) else spelled(value))
    text = text.lower().lstrip(".") if key == "type" else text.strip("/")
    if key == "folder" and condition.comparison == "eq" and text:
        return Q(path__startswith=f"{text}/")
    return Q(compare(Collate(TEXTS[key], "C"), text))


def _value_fits(comparison: str, value: Scalar) -> Q:
    read, lookup = comparable(value), "exact" if comparison == "eq" else comparison

    def compared(column: str, to: object) -> Q:
        return Q((f"{column}__{lookup}", to))

    if read.moment:
        return compared("moment", read.moment) | (Q(moment=None) & compared("day", read.day))
    if read.day:
        return compared("day", read.day)
    if read.number is not None:
        fits = compared("number", read.number)
    else:
        fits = Q(number=None, day=None) & compared("text", read.text)
    return fits | _day_fits(comparison, *days) if (days := parse_period(read.text)) else fits


def _day_fits(comparison: str, first: date, last: date) -> Q:
    if comparison == "eq":
        return Q(day__range=(first, last))
    return Q((f"day__{comparison}", last if comparison in ("gt", "lte") else first))
