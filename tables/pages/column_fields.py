"""The fields in which a person defines a column, in the side panel and on the page for a new table."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from extraction.plan import Column
from knowledge.form_input import text_in
from tenants.errors import Refusal

KINDS = {
    "": gettext_lazy("By its name"),
    "text": gettext_lazy("Text"),
    "number": gettext_lazy("Number"),
    "date": gettext_lazy("Date"),
    "boolean": gettext_lazy("Yes or no"),
    "choice": gettext_lazy("Choice"),
    "formula": gettext_lazy("Formula"),
}


@dataclass(frozen=True)
class ColumnFields:
    """As they are typed."""

    name: str = ""
    kind: str = ""
    description: str = ""
    choices: str = ""
    formula: str = ""
    # "row" or "document"; empty where the name decides.
    of: str = ""

    @classmethod
    def showing(cls, column: Column) -> "ColumnFields":
        kind = "formula" if column.formula else "choice" if column.choices else column.type
        of = "document" if column.per_document else "row"
        return cls(column.name, kind, column.description, "\n".join(column.choices), column.formula, of)

    @classmethod
    def sent(cls, data: QueryDict, prefix: str = "") -> "ColumnFields":
        return cls(*(text_in(data, prefix + name) for name in cls.__dataclass_fields__))

    @property
    def is_blank(self) -> bool:
        return not (self.name + self.description + self.choices + self.formula).strip()

    @property
    def kind_name(self) -> str:
        return str(KINDS.get(self.kind, ""))

    def definition(self) -> dict[str, Any]:
        """The fields that the kind hides do not count."""
        given: dict[str, Any] = {"name": self.name, "description": self.description}
        given["choices"] = self.choices.splitlines() if self.kind == "choice" else []
        given["formula"] = self.formula if self.kind == "formula" else ""
        if self.kind == "choice" and not self.choices.strip():
            raise Refusal(_("List the choices of “%(name)s”, one on each line.") % {"name": self.name})
        if self.kind == "formula" and not self.formula.strip():
            raise Refusal(_("Write the formula of “%(name)s”.") % {"name": self.name})
        if self.kind in ("text", "number", "date", "boolean"):
            given["type"] = self.kind
        return given | ({"per_document": self.of == "document"} if self.of else {})
