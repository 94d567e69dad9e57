"""A query's result on a page and in a file, the same beside a table, on a dataset's page and in the chat."""

import io
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents.downloads import attachment
from agents.universal.queries import ShownQuery
from knowledge.scope import not_available
from tables.queries import charts
from tables.queries.figures import fields_of
from tables.results.delimited import write_lines
from tables.results.exports import MEDIA_TYPES
from tables.results.locales import Formats
from tables.results.xlsx import Book
from tenants.audit import audit
from tenants.models import Member

FORMS = ("csv", "xlsx")


def result_context(query: ShownQuery, formats: Formats) -> dict[str, Any]:
    """For queries/result.html."""
    fields = fields_of(query)
    rows = [[(each.text(at, formats), each.is_number) for each in fields] for at in range(len(query.rows))]
    return {
        "query": query,
        "fields": fields,
        "rows": rows,
        "charts": charts.charts_of(fields, formats),
        "frame": {name: getattr(charts, name.upper()) for name in ("width", "height", "left", "right")},
        "forms": FORMS,
    }


def download_of(actor: Member, query: ShownQuery, form: str, formats: Formats) -> HttpResponse:
    if form not in FORMS:
        raise not_available(form)
    fields, file = fields_of(query), io.BytesIO()
    titles, lines = [each.title for each in fields], zip(*(each.values for each in fields), strict=True)
    if form == "csv":
        write_lines([titles, *lines], formats, file)
    else:
        book = Book(file)
        sheet = book.sheet(pgettext("sheet", "Rows"), titles)
        for line in lines:
            sheet.add(line)
        sheet.close()
        notes = book.sheet(_("SQL query"), [_("SQL query")])
        for text in filter(None, (query.sql, *query.remarks)):
            notes.add([text])
        notes.close()
        book.close()
    audit(actor, "query.exported", format=form, rows=len(query.rows))
    name = f"{pgettext('file name', 'query')}-{timezone.localdate()}.{form}"
    return attachment(file.getvalue(), MEDIA_TYPES[form], name)
