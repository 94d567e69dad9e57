"""Finds where each requested column is printed: by words, then by meaning, content and elimination."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from extraction.document.cells import Source
from extraction.document.fields import labelled
from extraction.document.lines import Line
from extraction.document.units import table_row_at
from extraction.kinds import kind_of_noun
from extraction.plan import Column
from extraction.recipes.recipe import Origin, RecipeField
from extraction.roles import DATES, LINE_AMOUNTS, NUMBERS, OF_DOCUMENT, meaning_of, tax_rate_in
from extraction.rules.cell_details import Detail, detail_labels, detail_origin, without_details
from extraction.rules.group_headings import GroupHeadings, Header
from extraction.rules.header_match import CONTAINED, SAME_MEANING, SAME_WORDS, likeness
from extraction.rules.label_blocks import label_origin
from extraction.rules.layouts import Layout, Origins, PrintedColumn, type_of_role
from extraction.rules.meanings import Meanings
from extraction.rules.statement_columns import words_in
from extraction.vocabulary import keys_of, lexicon, phrases

# The roles that will do for an asked one, best first.
STAND_INS = {
    "amount": ("net_amount", "amount", "gross_amount"),
    "vat": ("vat_rate", "vat_amount"),
    "number": ("position", "article_number"),
}
# Values of the whole document that may change within it, as where a statement covers several accounts.
_MAY_CHANGE = {"iban", "customer_number", "order_number"}
# A description that quotes a header goes before all else.
_QUOTED, _DESCRIBED = re.compile(r"""(?<!\w)["'„“‘]([^"'„“”‘’]{1,60})["'“”’]"""), SAME_WORDS + 2
_FIRST_CELL = Origin(cell=1)
_NUMBERING = ("number", "position")
_CONTENT = {"mail": "@", "email": "@", "emailadresse": "@", "emailaddress": "@"}


@dataclass(frozen=True, slots=True)
class ColumnSource:
    how: Literal["role", "header", "label", "guess"]
    origins: Origins = ()
    header: str = ""


def field_name(column: Column) -> str:
    """A condition may ask for a column with another type than the table shows."""
    return f"{column.type} {column.name}"


def asked_role(name: str) -> str | None:
    """The role that a column's name asks for. "Line amount" is the amount, "Versandkosten" is not."""
    role, _, exact = meaning_of(name)
    if role == "issue_date" and "booking" in words_in(name):
        return "date"
    return (
        role
        if exact or (len(keys_of(name)) > 1 and role in LINE_AMOUNTS | {"unit_price", "quantity"})
        else None
    )


class ColumnFinder:
    """The requested columns of one document. With `by_role`, a role goes before a header's words."""

    def __init__(
        self,
        source: Source,
        lines: Sequence[Line],
        columns: Sequence[Column],
        *,
        by_role: bool,
        meanings: Meanings | None = None,
    ) -> None:
        self.source, self.lines, self.by_role = source, lines, by_role
        self.columns = [column for column in columns if column.type != "boolean"]
        self.meanings = meanings or Meanings(None)
        self.headings = GroupHeadings(source, lines)
        # Those that ask for an entry's "party" or "purpose". "Payer" beside "Payee" asks for its header.
        asked = {
            c.name: lexicon("entry_texts").exact(keys_of(c.name)) for c in self.columns if not c.per_document
        }
        self.entry_texts = {
            name: one for name, one in asked.items() if one and [*asked.values()].count(one) == 1
        }
        self._named: dict[Layout, dict[str, ColumnSource]] = {}
        self._found: dict[Layout, dict[str, ColumnSource]] = {}
        self._labels: dict[str, list[tuple[int, str, str]]] = {}
        self._details: dict[Header, dict[str, Detail]] = {}

    def fields(self, layout: Layout) -> list[RecipeField]:
        found = self.sources(layout)
        return [
            RecipeField(name=name, type=column.type, origins=found[name].origins)
            for column in self.columns
            if (name := field_name(column)) in found and found[name].origins
        ]

    def sources(self, layout: Layout) -> dict[str, ColumnSource]:
        """By the name of the field. A column that is missing has no source in the layout."""
        if layout not in self._found:
            found = self.named_sources(layout)
            self._found[layout] = found | self._guesses(layout, found)
        return self._found[layout]

    def named_sources(self, layout: Layout) -> dict[str, ColumnSource]:
        """Without guesses."""
        if layout not in self._named:
            found = self._by_words(layout)
            found |= self._within_cells(layout, found)
            for column in self.columns:
                if field_name(column) not in found and (
                    labelled := self._by_label(layout, column) or self._by_heading(layout, column)
                ):
                    found[field_name(column)] = labelled
            self._named[layout] = found
        return self._named[layout]

    def _within_cells(self, layout: Layout, found: dict[str, ColumnSource]) -> dict[str, ColumnSource]:
        """Detail lines such as "Serial: 17" that are part of a cell. That cell's own value ends at them."""
        header = layout.lines[0].header
        if header not in self._details:
            rows = self.headings.rows.get(header, [])
            self._details[header] = detail_labels(self.source, rows, self.columns)
        # A text that is labelled "Charge" is not the row's amount.
        unfound = {
            column.name
            for column in self.columns
            if (source := found.get(field_name(column))) is None
            or (source.how == "role" and column.type == "text" and asked_role(column.name) in NUMBERS)
        }
        details = {name: one for name, one in self._details[header].items() if name in unfound}
        changed = {}
        for column in self.columns if details else ():
            if detail := details.get(column.name):
                origin = detail_origin(detail, details.values())
                changed[field_name(column)] = ColumnSource("label", (origin,), detail.label)
            elif source := found.get(field_name(column)):
                origins = source.origins or layout.roles.get(asked_role(column.name) or "", ())
                if (cut := tuple(without_details(one, details.values()) for one in origins)) != origins:
                    changed[field_name(column)] = replace(source, origins=cut)
        return changed

    def _by_heading(self, layout: Layout, column: Column) -> ColumnSource | None:
        if self.by_role or column.per_document or asked_role(column.name):
            return None
        origin = self.headings.named(layout, column.name) or self.headings.in_totals(layout, column.name)
        return ColumnSource("label", (origin,)) if origin else None

    def _by_words(self, layout: Layout) -> dict[str, ColumnSource]:
        """The best pairs first. A printed column serves one name, and so does a role."""
        pairs: list[tuple[float, Column, PrintedColumn | ColumnSource]] = []
        for column in self.columns:
            role = asked_role(column.name)
            if has_role := self._has_role(layout, column, role):
                pairs.append((self._role_rank(layout, column, role), column, ColumnSource("role")))
            if not (role in NUMBERS and meaning_of(column.name).exact) and (
                heading := self.headings.labelled(layout, column.name)
            ):
                pairs.append((SAME_MEANING, column, ColumnSource("label", (heading,), heading.label)))
            if origins := layout.entry_texts.get(self.entry_texts.get(column.name, "")):
                pairs.append((SAME_WORDS - 0.05, column, ColumnSource("header", origins)))
            quoted = _QUOTED.findall(column.description)
            for printed in layout.with_parts:
                score = likeness(column.name, printed.header)
                if role == "iban" and "party" in lexicon("entry_texts").found(keys_of(printed.header)):
                    # An export may give the holder's account too.
                    score += 0.5
                if any(likeness(header, printed.header) >= SAME_WORDS for header in quoted):
                    score = _DESCRIBED
                if score >= (SAME_MEANING if column.per_document else CONTAINED) and (
                    has_role or not self._is_ruled_out(layout, role, printed)
                ):
                    pairs.append((score - 0.6 * (not printed.filled), column, printed))
        found: dict[str, ColumnSource] = {}
        taken: dict[PrintedColumn, str] = {}
        for _, column, best in sorted(pairs, key=lambda pair: -pair[0]):
            if field_name(column) in found:
                continue
            if isinstance(best, ColumnSource):
                found[field_name(column)] = best
            elif taken.setdefault(best, column.name.lower()) == column.name.lower():
                found[field_name(column)] = ColumnSource("header", self._origins(layout, best), best.header)
        return found

    def _origins(self, layout: Layout, printed: PrintedColumn) -> Origins:
        """A first column that names a group is often printed once for it."""
        role = meaning_of(printed.header).role
        is_key = not role or role in OF_DOCUMENT - NUMBERS or printed.is_dated or role in DATES
        if printed.origin == _FIRST_CELL and is_key and not printed.is_money:
            return printed.origin, *filter(None, [self.headings.printed_once(layout)])
        return (printed.origin,)

    def _has_role(self, layout: Layout, column: Column, role: str | None) -> bool:
        if not role or column.per_document or tax_rate_in(column.name) is not None:
            return False
        if role in LINE_AMOUNTS or role == "vat_amount":
            return bool(layout.roles.keys() & (LINE_AMOUNTS | {role})) or (
                self.by_role and {"quantity", "unit_price"} <= layout.roles.keys()
            )
        return any(one in layout.roles for one in STAND_INS.get(role, (role,)))

    def _role_rank(self, layout: Layout, column: Column, role: str | None) -> float:
        """Arithmetic knows figures better than their headers do, and only the role has a statement's sign."""
        if not meaning_of(column.name).exact:
            return CONTAINED - 0.05 if self.by_role else 0.5
        if column.type == "text" and role in NUMBERS and not self.by_role:
            return 0.5  # The role's number would lose the unit of "12 kg".
        signed = any(origin.sign != "printed" for origin in layout.roles.get(role or "", ()))
        is_figure = role in NUMBERS
        if (signed or self.by_role) and (is_figure or (role == "date" and len(keys_of(column.name)) == 1)):
            return SAME_WORDS + 1
        return SAME_MEANING + 0.6 if self.by_role else SAME_MEANING + 0.1

    def _is_ruled_out(self, layout: Layout, role: str | None, printed: PrintedColumn) -> bool:
        """A bare "Price" that arithmetic took for the amount of several pieces is no price of one."""
        counted = "quantity" in layout.roles and role in ("unit_price", "quantity")
        return (
            self.by_role and counted and any(printed.origin in origins for origins in layout.roles.values())
        )

    def _by_label(self, layout: Layout, column: Column) -> ColumnSource | None:
        """A labelled value in the heading above each group, or in the lines under each record."""
        role, _, exact = meaning_of(column.name)
        if exact and (role in OF_DOCUMENT - _MAY_CHANGE or role in NUMBERS):
            return None
        places = self._label_places(column, role if exact else None)
        is_block = bool(layout.columns) and layout.columns[0].origin.where == "details"
        if not places or (len(places) == 1 and places[0][0] < layout.lines[0].start):
            return None
        own = bisect_left(places, layout.lines[0].start, key=lambda place: place[0])
        label = places[max(own - 1, 0)][1]
        above = own > 0 and not is_block and self._heads_records(places[0][0])
        if len({value for *_, value in places}) == 1 and (above or column.per_document):
            return None
        return ColumnSource("label", (label_origin(label, "above" if above else "details"),), label)

    def _heads_records(self, offset: int) -> bool:
        """Whether a label's first place heads records, as against standing in or right under one."""
        index = bisect_left(self.lines, offset + 1, key=lambda line: line.start) - 1
        if index == 0:
            return True
        before, own, *after = self.lines[index - 1 : index + 2]
        opens_table = any(one.kind == "header" and one.header != before.header for one in after)
        return own.kind != "data" and (before.kind != "data" or opens_table)

    def _label_places(self, column: Column, role: str | None) -> list[tuple[int, str, str]]:
        if (name := field_name(column)) not in self._labels:
            names = [column.name, *(phrases("roles", role) if role in _MAY_CHANGE else ())]
            cells = labelled(self.source, names, column.type, role)
            places = ((cell.start or 0, cell.header or "", str(cell.value)) for cell in cells)
            self._labels[name] = [place for place in places if not self._is_column_header(*place[:2])]
        return self._labels[name]

    def _is_column_header(self, offset: int, label: str) -> bool:
        """The header of another table's column labels no value of this one's records."""
        place = table_row_at(self.source.doc, offset)
        return place is not None and label in place[0].header

    def _guesses(self, layout: Layout, found: dict[str, ColumnSource]) -> dict[str, ColumnSource]:
        used = {origin.cell for source in found.values() for origin in source.origins}
        for column in self.columns:
            if found.get(field_name(column), ColumnSource("guess")).how == "role":
                role = asked_role(column.name) or ""
                roles = LINE_AMOUNTS if role in LINE_AMOUNTS else STAND_INS.get(role, (role,))
                used |= {origin.cell for one in roles for origin in layout.roles.get(one, ())}
        if self.by_role:
            used |= {origin.cell for origins in layout.roles.values() for origin in origins}
        free = [
            one for one in layout.columns if one.origin.cell and one.origin.cell not in used and one.filled
        ]
        # Blocks side by side repeat the column that names their rows.
        taken = [(one.header, one.texts) for one in layout.columns if one.origin.cell in used]
        free = [one for one in free if (one.header, one.texts) not in taken]
        wanted = [
            column
            for column in self.columns
            if field_name(column) not in found
            and not column.per_document
            and not (self.by_role and asked_role(column.name))
            and asked_role(column.name) != "page"
            and tax_rate_in(column.name) is None
            and not self._label_places(column, None)
        ]
        pairs = _hinted(wanted, free)
        # Without such a hint, a choice is looked for in the whole row.
        wanted = [column for column in wanted if not column.choices or field_name(column) in pairs]
        names = [column for column in wanted if field_name(column) not in pairs]
        left = [one for one in free if one not in pairs.values() and one.header]
        pairs |= {
            field_name(names[at]): one for at, one in self.meanings.clear_pairs(names, left, _fits).items()
        }
        heading = None if self.by_role or len(pairs) == len(wanted) else self.headings.likeliest(layout)
        sections = [c for c in wanted if field_name(c) not in pairs and kind_of_noun(c.name) == "section"]
        if heading and sections:
            pairs[field_name(sections[0])], heading = heading, None
        free = [one for one in free if one in pairs.values() or not _is_incidental(one, wanted, heading)]
        for kind in ("date", "number", "text"):
            names = [c for c in wanted if c.type == kind and field_name(c) not in pairs]
            left = [one for one in free if one not in pairs.values() and _may_hold(kind, one, names)]
            unlabelled = [one for one in left if not one.header]
            if kind == "text" and len(left) != len(names):
                left = [one for one in left if not one.is_numeric and not one.is_dated]
            if names and len(unlabelled) == len(names):
                pairs |= dict(zip(map(field_name, names), unlabelled, strict=True))
            elif len(names) == len(left) == 1 and not (self.by_role and left[0].header):
                pairs[field_name(names[0])] = left[0]
        names = [column for column in wanted if field_name(column) not in pairs]
        left = [one for one in free if one not in pairs.values() and len(one.filled) * 2 > len(one.texts)]
        if heading and len(names) == len(left) + 1:
            left.insert(0, heading)
        # People ask for columns in the order in which they see them.
        if not self.by_role and len(names) == len(left) > 1 and len(names) < len(self.columns):
            order = self.meanings.best_order(names, left, _fits)
            pairs |= dict(zip(map(field_name, names), order, strict=False))
        guesses = {
            name: ColumnSource("guess", self._origins(layout, one), one.header) for name, one in pairs.items()
        }
        rest = [column for column in wanted if field_name(column) not in pairs and column.type == "text"]
        if len(rest) == 1:
            # Over the only group, "Site North" cannot be told from a title such as "Site Report".
            may_be_only = not heading and not asked_role(rest[0].name)
            only = self.headings.labelled(layout, rest[0].name, least=1) if may_be_only else None
            if origin := heading.origin if heading else only or layout.group:
                guesses[field_name(rest[0])] = ColumnSource("guess", (origin,))
        return guesses


def _is_incidental(printed: PrintedColumn, wanted: list[Column], heading: PrintedColumn | None) -> bool:
    """Elimination takes neither the rows' numbering, nor a mark such as Y or N where there is a heading."""
    if meaning_of(printed.header).role in _NUMBERING and printed.filled[0].strip("0.") == "1":
        return not any(meaning_of(column.name).role in _NUMBERING for column in wanted)
    return heading is not None and all(len(text) == 1 and text.isalpha() for text in printed.filled)


def _fits(column: Column, printed: PrintedColumn) -> bool:
    return _may_hold(column.type, printed, [column])


def _hint(column: Column, printed: PrintedColumn) -> float:
    """How much some of the words speak for a pair, or content that only one thing has."""
    if mark := _CONTENT.get("".join(keys_of(column.name))):
        return float(all(mark in text for text in printed.filled))
    header, described = keys_of(printed.header), set(keys_of(" ".join([column.description, *column.choices])))
    values = {key for text in printed.filled for key in keys_of(text)}
    if len(values) > 1 and values <= described:
        return 1
    if score := likeness(column.name, printed.header):
        return score
    # A bare "Rate" is a price, unless it holds percentages or fractions.
    if asked_role(column.name) == "vat_rate" and header == keys_of(column.name)[-1:]:
        return 0.2 * all(one.percent or (abs(one.value) < 1 and not one.currency) for one in printed.found)
    return 0.1 * (len("".join(header)) > 3 and described.issuperset(header))


def _hinted(wanted: list[Column], free: list[PrintedColumn]) -> dict[str, PrintedColumn]:
    scored = [
        (score, column, one)
        for column in wanted
        for one in free
        if (score := _hint(column, one)) and _may_hold(column.type, one, [])
    ]
    pairs: dict[str, PrintedColumn] = {}
    for _, column, one in sorted(scored, key=lambda entry: -entry[0]):
        if one not in pairs.values():
            pairs.setdefault(field_name(column), one)
    return pairs


def _may_hold(kind: str, printed: PrintedColumn, names: list[Column]) -> bool:
    """A header with a known meaning is not taken for a name with another, nor a phone for an e-mail."""
    role, _, exact = meaning_of(printed.header)
    if role and exact and any(asked_role(column.name) not in (None, role) for column in names):
        return False
    if any("".join(keys_of(column.name)) in _CONTENT for column in names):
        return False
    if kind == "text":
        return not (names and role and exact and type_of_role(role) != "text")
    return printed.is_dated if kind == "date" else printed.is_numeric and not printed.is_dated
