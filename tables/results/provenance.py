"""Says in words where a column's values come from."""

from django.utils.translation import gettext as _

from extraction.plan import Column
from extraction.records import LayoutReading, Provenance


def word_layout(layout: LayoutReading, columns: list[Column]) -> dict[str, str]:
    """In the table's order, which the database does not keep."""
    return {
        one.name: word_provenance(layout.columns[one.name]) for one in columns if one.name in layout.columns
    }


def word_provenance(found: Provenance) -> str:
    column = _("“%(label)s”") % {"label": found.label} if found.label else found.cell
    words = {
        "column": _("from the column %(column)s") % {"column": column},
        "part": _("from a part of the column %(column)s") % {"column": column},
        "filled": _("from the column %(column)s, filled down") % {"column": column},
        "line": _("from the row's own text"),
        "details": _("from the lines under the row"),
        "heading": _("from the heading above"),
        "elsewhere": _("looked up elsewhere in the document"),
        "document": _("from the document, the same for all its rows"),
        "derived": _("worked out from what is printed"),
        "none": _("not found"),
    }[found.kind]
    if found.label and not found.cell:
        words = _("%(place)s, at “%(label)s”") % {"place": words, "label": found.label}
    if found.chosen:
        return _("%(place)s (chosen by hand)") % {"place": words}
    return _("%(place)s (a guess)") % {"place": words} if found.guessed else words
