"""A match's result as a file. In CSV and XLSX, each row of either side is a line with its group's number."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import IO

from django.http import HttpResponseBase
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from agents.downloads import attachment
from tables.matching.access import OpenMatch
from tables.matching.as_json import json_parts
from tables.matching.labels import account_titles, scope_note
from tables.matching.reasons import in_words
from tables.matching.result import PLACES, Result
from tables.matching.rules import SIDES, rule_in_words
from tables.results.as_json import write_parts
from tables.results.delimited import write_lines
from tables.results.exports import MEDIA_TYPES, written
from tables.results.locales import Formats
from tables.results.table import Typed
from tables.results.xlsx import Book
from tenants.audit import audit

FORMS = ("json", "csv", "xlsx")


def _titles(result: Result) -> list[str]:
    own = [f"{side.title}: {column.name}" for side in result.sides.values() for column in side.columns]
    counted = [_("%(title)s: counts for") % {"title": side.title} for side in result.sides.values()]
    return [_("Group"), _("Status"), *counted, _("Currency"), _("Reason"), _("Decided by"), _("Path"), *own]


def _lines(result: Result, formats: Formats) -> Iterator[list[Typed]]:
    blank = {name: [None] * len(side.columns) for name, side in result.sides.items()}
    statuses = {place: str(name) for place, name in PLACES.items()}
    for number, each in enumerate(result.pairings, 1):
        reason, by = in_words(each.reasons, formats), each.decision.by if each.decision else None
        for side in SIDES:
            for item in each.items(side):
                line, counted = result.lines[side][item.key], Decimal(0) if item.copy_of else item.amount
                amounts = [counted if name == side else None for name in SIDES]
                values = [value for name in SIDES for value in (line.values if name == side else blank[name])]
                yield [
                    Decimal(number),
                    statuses[each.place],
                    *amounts,
                    item.currency,
                    reason,
                    by,
                    line.path,
                    *values,
                ]


def write_export(result: Result, form: str, formats: Formats, file: IO[bytes]) -> None:
    if form == "json":
        write_parts(json_parts(result, formats, result.pairings), file)
    elif form == "csv":
        write_lines(chain([_titles(result)], _lines(result, formats)), formats, file)
    else:
        _write_xlsx(result, formats, file)


def _write_xlsx(result: Result, formats: Formats, file: IO[bytes]) -> None:
    book = Book(file)
    rows = book.sheet(_("Matching"), _titles(result), direct=True)
    for values in _lines(result, formats):
        rows.add(values)
    rows.close()
    sums = book.sheet(_("Sums"), [_("Table"), _("Currency"), *account_titles()])
    for currency, side, parts in result.account():
        sums.add([result.sides[side].title, currency, *parts.values()])
    sums.close([*rule_in_words(result.rule, formats), scope_note(), *result.remarks()])
    book.close()


def download_of(opened: OpenMatch, form: str, formats: Formats) -> HttpResponseBase:
    write = partial(write_export, Result(opened.match, opened.scope), form, formats)
    name = f"{slugify(_('Matching'))}-{timezone.localdate()}.{form}"
    response = written(write, attachment(b"", MEDIA_TYPES[form], name))
    audit(opened.member, "match.exported", match=opened.match.pk, format=form)
    return response
