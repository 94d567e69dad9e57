"""Lists and exports a saved table or one of its versions, and audits that."""

from django.http import HttpResponseBase
from django.utils import timezone
from django.utils.text import slugify

from tables.results.access import OpenTable
from tables.results.current_table import CurrentTable
from tables.results.exports import download_of
from tables.results.listing import Listing
from tables.results.locales import Formats
from tables.results.selection import Selection
from tables.results.stored_listing import selection_listing
from tables.signing.hand_over import hand_over
from tables.signing.signed_table import SignedTable, statements_on
from tenants.audit import audit


def exported(
    opened: OpenTable, table: CurrentTable, listing: Listing, form: str, formats: Formats
) -> Listing:
    """With a version's signature and reservations among its remarks."""
    details = {"version": table.version.number} if isinstance(table, SignedTable) else {}
    audit(opened.member, "table.exported", table=opened.table.pk, format=form, rows=listing.kept, **details)
    listing.remarks[:0] = statements_on(table, formats)
    return listing


def download(opened: OpenTable, table: CurrentTable, form: str, formats: Formats) -> HttpResponseBase:
    """`form` is "csv", "xlsx", "json" or "zip"."""
    found, title, when = Selection(table), opened.table.title, str(timezone.localdate())
    if isinstance(table, SignedTable):
        # A CSV file has no place for a remark.
        title, when = table.version.title, f"v{table.version.number}{'-incomplete' * table.withheld}"
    name = f"{slugify(title, allow_unicode=True)[:60].strip('-') or 'auslese'}-{when}.{form}"
    listing = exported(opened, table, selection_listing(found), form, formats)
    if form == "zip":
        return hand_over(found, listing, title, formats, name)
    return download_of(listing, form, formats, name)
