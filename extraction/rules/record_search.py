"""Finds the records that a request asks for: a statement's entries, priced items, or the rows of any list."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from extraction.checks.printed import Printed
from extraction.document.identity import Head
from extraction.document.lines import layout_key
from extraction.document.pay import is_payslip, side_topic
from extraction.document.rows import FoundRecord
from extraction.kinds import PRICED, kind_of_noun, names_entries
from extraction.plan import Column, Condition, Plan
from extraction.recipes.executor import run_recipe
from extraction.recipes.recipe import Recipe
from extraction.roles import LINE_AMOUNTS, meaning_of
from extraction.rules.choice import best_of
from extraction.rules.column_roles import ColumnRoles
from extraction.rules.column_sources import ColumnFinder, asked_role, field_name
from extraction.rules.document_conditions import heads_all_columns
from extraction.rules.grids import grids_of
from extraction.rules.header_match import same_word
from extraction.rules.items import ItemReader, LineItems
from extraction.rules.label_blocks import label_blocks
from extraction.rules.layouts import Layout, write_recipe
from extraction.rules.meanings import GetEmbedder, Meanings
from extraction.rules.outdated import Section, current_lists
from extraction.rules.payslips import pay_layouts
from extraction.rules.statements import statement_readings, without_repeats
from extraction.rules.summary_rows import listed_rows
from extraction.vocabulary import keys_of

_TITLE_LINES = 3
_LONG = 500


def has_noun(text: str, noun: str) -> bool:
    """Also in the singular, or at the start of a compound such as "Mitarbeiterliste"."""
    return any(
        len(key) > 3 and (same_word(word, key) or (len(word) > 5 and key.startswith(word)))
        for word in keys_of(noun)[-1:]
        for key in keys_of(text)
    )


def _own_title(layout: Layout) -> str:
    return layout.title.split(" | ")[0]


@dataclass
class Found:
    finder: ColumnFinder
    layouts: Sequence[Layout] = ()
    records: list[FoundRecord] = field(default_factory=list)
    # Set where the records were sought as priced items, also if there are none.
    items: LineItems | None = None
    # A condition that the title of the records' table has settled, as in "all checks".
    topic: Condition | None = None
    # The sections that were left out because their headings call them superseded.
    outdated: Sequence[Section] = ()

    def guesses(self, columns: Sequence[Column]) -> list[str]:
        """The columns whose source neither words nor arithmetic bear out."""

        def is_guess(layout: Layout, column: Column) -> bool:
            source = self.finder.sources(layout).get(field_name(column))
            return source is not None and (
                source.how == "guess" or (source.how == "role" and asked_role(column.name) in layout.guessed)
            )

        return [column.name for column in columns if any(is_guess(layout, column) for layout in self.layouts)]


class RecordSearch:
    """`columns` are the plan's and those that its conditions test. `billed` is true for an invoice."""

    def __init__(
        self,
        printed: Printed,
        plan: Plan,
        columns: Sequence[Column],
        *,
        billed: bool,
        embedder: GetEmbedder | None = None,
    ) -> None:
        source = self.source = printed.source
        self.printed, self.lines, self.plan, self.billed = printed, printed.all_lines, plan, billed
        self.grids = grids_of(source, self.lines)
        self.by_role = ColumnFinder(source, self.lines, columns, by_role=True)
        self.by_header = ColumnFinder(source, self.lines, columns, by_role=False, meanings=Meanings(embedder))
        own = [column for column in plan.columns if not column.per_document] or plan.columns
        self.wanted = [column for column in own if column.type != "boolean"]

    def find(self, kind: str) -> Found:
        if self.plan.choices and (chosen := self._chosen_lists()):
            return self._listed(chosen)
        if entries := self._pay() or self._entries(kind):
            # An account's entries are not "the lines of invoices".
            of_bills = kind == "line" and self.plan.kinds and set(self.plan.kinds) <= set(PRICED)
            if not of_bills or self._is_priced():
                return entries
            is_meant = heads_all_columns(self.source.doc, self.plan)
            return self._listed(self._fitting(self._lists) if is_meant else [])
        if names_entries(self.plan.record) and self._is_priced():
            return self._listed([])
        # "Mileage lines" with columns that no invoice has are a list of their own.
        unknown = sum(not asked_role(column.name) for column in self.wanted) * 2 > len(self.wanted)
        if (kind == "row" or (unknown and not self.billed)) and (
            lists := self._fitting(self._lists) or (self._likeliest() if unknown and not self.billed else [])
        ):
            return self._listed(lists)
        if kind != "line" and not self._asks_for_items():
            return self._listed([] if self.billed else self._likeliest())
        every = max(2, len(self.wanted))
        # Reading a long list as items too would double the time.
        if not self.billed and len(self.lines) > _LONG and (lists := self._fitting(self._lists, every)):
            return self._listed(lists)
        items = self.items()
        if items.records and (self.billed or self._fills_all(items)):
            return items
        if self.billed:
            return self._listed(self._fitting(self._lists, every), items)
        # A price list has no amounts, and a few of its lines can pass for items by chance. So can a summary.
        named = max((len(self.by_role.named_sources(layout)) for layout in items.layouts), default=0)
        return self._listed(self._fitting(self._lists, min(every, named + 1) if items.records else 0), items)

    def _chosen_lists(self) -> list[Layout]:
        """Those for which the plan says where every column stands."""
        chosen = {(choice.layout, choice.column) for choice in self.plan.choices}
        return [
            layout
            for layout in (self._lists if len(chosen) >= len(self.plan.columns) else ())
            if all((layout_key(layout.lines[0]), column.name) in chosen for column in self.plan.columns)
        ]

    def _fills_all(self, found: Found) -> bool:
        cells = (pair for record in found.records for pair in record.cells.items())
        filled = {name for name, cell in cells if cell.value is not None}
        return all(field_name(column) in filled for column in self.wanted)

    def lists(self) -> list[Layout]:
        return self._fitting(self._lists) or self._likeliest()

    def items(self) -> Found:
        reader = ItemReader(self.printed, self.grids, self.by_role.fields)
        items = reader.best()
        listed = [] if self.billed else list(items.layouts)
        layouts, outdated = current_lists(self.source, self.lines, listed, self.plan)
        if not outdated:
            return Found(self.by_role, items.layouts, items.lines, items)
        items = reader.read(layouts)
        return Found(self.by_role, layouts, items.lines, items, outdated=outdated)

    def _pay(self) -> Found | None:
        if not is_payslip(self.source) or not (layouts := pay_layouts(self.grids, self.plan)):
            return None
        records = run_recipe(write_recipe(layouts, self.by_role.fields), self.source, self.lines)
        return Found(self.by_role, layouts, records, topic=side_topic(self.plan))

    def _is_priced(self) -> bool:
        return self.billed or Head(self.source).kind in PRICED

    def _entries(self, kind: str) -> Found | None:
        topics = (one for one in self.plan.row_conditions if one.operator == "about" and not one.negated)
        topic = next((one for one in topics if len(one.values) == 1 and not one.otherwise), None)

        tried: list[Recipe] = []

        def read(layouts: list[Layout]) -> Found | None:
            """None if it would only repeat the usual reading."""
            if kind == "row":
                least = len(self.wanted) / 2
                layouts = [one for one in layouts if len(self._matched(one, self.by_role)) >= least]
            on_topic = self._named(layouts, topic.values[0]) if topic else []
            layouts = (
                on_topic or self._named(layouts, self.plan.record) or without_repeats(self.source, layouts)
            )
            layouts, outdated = current_lists(self.source, self.lines, layouts, self.plan)
            if (recipe := write_recipe(layouts, self.by_role.fields)) in tried[:1]:
                return None
            tried.append(recipe)
            records = run_recipe(recipe, self.source, self.lines)
            return Found(self.by_role, layouts, records, None, topic if on_topic else None, outdated)

        is_meant = names_entries(self.plan.record) and "purpose" in self.by_role.entry_texts.values()
        readings = map(
            read,
            statement_readings(self.source, self.lines, self.grids, billed=self.billed, is_meant=is_meant),
        )
        usual = next(readings, None)
        return (
            best_of(self.printed, usual, filter(None, readings), lambda one: one.records)
            if usual and usual.records
            else None
        )

    def _listed(self, layouts: list[Layout], otherwise: Found | None = None) -> Found:
        # An outdated section may also be among the tables that the list's title has ruled out.
        own = {line.index for layout in layouts for line in layout.lines}
        headers = {layout.lines[0].header for layout in layouts} - {None}
        like = [
            one for one in self._lists if one.lines[0].header in headers and one.lines[0].index not in own
        ]
        current, outdated = current_lists(self.source, self.lines, [*layouts, *like], self.plan)
        if current := [one for one in current if one.lines[0].index in own]:
            layouts = current
        else:
            outdated = []
        records = run_recipe(write_recipe(layouts, self.by_header.fields), self.source, self.lines)
        found = Found(self.by_header, layouts, records, outdated=outdated)
        return otherwise if otherwise and not records else found

    def _asks_for_items(self) -> bool:
        meanings = [meaning_of(column.name) for column in self.plan.columns]
        of_items = any(meaning.role in LINE_AMOUNTS | {"quantity", "unit_price"} for meaning in meanings)
        return of_items and 2 * sum(bool(role) and exact for role, _, exact in meanings) >= len(meanings)

    @cached_property
    def _lists(self) -> list[Layout]:
        layouts = []
        for grid in self.grids:
            if rows := listed_rows(grid):
                layouts.append(grid.layout(rows, ColumnRoles(grid).origins()))
        return layouts + [one for one in label_blocks(self.source, self.lines) if len(one.lines) > 1]

    def _matched(self, layout: Layout, finder: ColumnFinder, *how: str) -> set[str]:
        sources = finder.sources(layout) if "guess" in how else finder.named_sources(layout)
        names = (field_name(column) for column in self.wanted)
        return {
            name for name in names if name in sources and sources[name].how in (how or ("header", "role"))
        }

    def _by_words(self, layout: Layout) -> set[str]:
        """The columns that a header names. A role that only content gave says little of what is listed."""
        headers = {meaning_of(column.header).role for column in layout.columns}
        unheaded = {field_name(column) for column in self.wanted if asked_role(column.name) not in headers}
        finder = self.by_header
        return self._matched(layout, finder, "header") | (self._matched(layout, finder, "role") - unheaded)

    def _fitting(self, layouts: list[Layout], least: float = 0) -> list[Layout]:
        """The lists that print half of the columns or `least`, and nearly as many as the best one does."""
        count = len(self.wanted)
        least = max(least, min(2, count), count / 2)
        scores = {
            layout: len(named) + len(self._matched(layout, self.by_header, "label"))
            for layout in layouts
            if (named := self._by_words(layout)) and any(column.header for column in layout.columns)
        }
        fitting = [layout for layout, score in scores.items() if score >= least]
        if not fitting:
            return []
        # The title of the whole report, or its banner, singles out none of its tables.
        if any(has_noun(_own_title(layout), self.plan.record) for layout in fitting):
            fitting = self._named(fitting, self.plan.record) or fitting
        headed = {layout: len(self._by_words(layout)) for layout in fitting}
        best = max(fitting, key=lambda layout: (scores[layout], headed[layout], len(layout.lines)))
        # A table of totals repeats the columns of figures, but not those that tell the records apart.
        texts = {field_name(column) for column in self.wanted if self._is_text(best, column)}
        return [
            layout
            for layout in fitting
            if scores[layout] + len(self._matched(layout, self.by_header, "guess")) > scores[best] * 0.6
            and headed[layout] * 2 >= headed[best]
            and (not texts or texts & self._by_words(layout))
        ]

    def _is_text(self, layout: Layout, column: Column) -> bool:
        source = self.by_header.sources(layout).get(field_name(column))
        printed = (one for one in layout.columns if source and source.origins[:1] == (one.origin,))
        is_name = bool(source) and asked_role(column.name) == "description"
        return field_name(column) in self._by_words(layout) and (
            is_name or any(not one.is_numeric for one in printed)
        )

    def _named(self, layouts: list[Layout], noun: str, *, by_headers: bool = False) -> list[Layout]:
        """Those whose title has the request's noun, with the tables that continue them."""
        if kind_of_noun(noun):
            return []
        named: list[Layout] = []
        for before, layout in zip([None, *layouts], layouts, strict=False):
            headers = [column.header for column in layout.columns]
            goes_on = before in named[-1:] and before is not None and self._continues(layout, before, noun)
            if goes_on or has_noun(layout.title, noun) or (by_headers and has_noun(" ".join(headers), noun)):
                named.append(layout)
        return named

    def _continues(self, layout: Layout, before: Layout, noun: str) -> bool:
        if [column.header for column in layout.columns] != [column.header for column in before.columns]:
            return False
        page_at = self.source.doc.page_at
        # "Site North" and "Site South" are groups under one title, which stands further up.
        nearest = [keys_of(_own_title(one)) for one in (layout, before)]
        alike = all(len(keys) > 1 for keys in nearest) and nearest[0][0] == nearest[1][0]
        if alike and not has_noun(" ".join(nearest[1]), noun):
            return True
        return not layout.title or page_at(layout.lines[0].start) > page_at(before.lines[-1].start)

    def named_lists(self) -> list[Layout]:
        return self._named(self._lists, self.plan.record, by_headers=True)

    def main_list(self) -> list[Layout]:
        """The tables of one layout that are most of the document."""
        shapes: dict[tuple[str, ...], list[Layout]] = {}
        for layout in self._lists:
            shapes.setdefault(tuple(column.header for column in layout.columns), []).append(layout)
        sized = [(sum(len(layout.lines) for layout in lists), lists) for lists in shapes.values()]
        size, lists = max(sized, key=lambda pair: pair[0], default=(0, []))
        return lists if size * 2 >= len(self.lines) - _TITLE_LINES else []

    def _likeliest(self) -> list[Layout]:
        """For where headers say too little."""
        lists = self.named_lists() or self.main_list()
        every = ("header", "role", "label", "guess")
        return [
            one for one in lists if len(self._matched(one, self.by_header, *every)) * 2 > len(self.wanted)
        ]
