"""Makes the rows of one sheet's part of a table from its lines and columns."""

import re
from collections import Counter
from statistics import median

from parsing.layout import vocabulary
from parsing.layout.columns import Column, place, place_sum
from parsing.layout.cores import BodyLine, figure_cores, text_cores
from parsing.layout.extent import Body
from parsing.layout.figures import is_amount, is_figure, is_sign
from parsing.layout.geometry import Sheet, Token
from parsing.layout.kinds import label_of, row_kinds
from parsing.layout.lines import rule_between
from parsing.layout.nesting import mark_parents
from parsing.layout.parts import DraftRow, TablePart
from parsing.layout.roles import Roles
from parsing.layout.row_groups import Grouper
from parsing.values import totals


def make_entries(sheet: Sheet, body: Body, columns: list[Column], cuts: list[float]) -> list[BodyLine]:
    left, right = body.pattern.reach
    above = next((line for line in reversed(sheet.lines[: body.start]) if line.phrases), None)
    entries = []
    for line in sheet.lines[body.start : body.end]:
        if line.phrases:
            record, is_sum = line in body.records, line in body.sums
            gap = line.top - above.bottom if above else line.size
            ruled = above is not None and rule_between(sheet, above, line, left, right)
            cells = place_sum(line, columns) if is_sum else place(line, columns, cuts, record=record)
            entries.append(BodyLine(line, cells, gap, ruled, record, is_sum))
            above = line
    return entries


def fill_rows(part: TablePart, sheet: Sheet, entries: list[BodyLine], *, before: TablePart | None) -> None:
    """Adds the body's rows to `part`, and sets where it ends."""
    roles = part.roles
    interrupted = before is not None and _lacks_figures(part.whole.last_row, roles)
    cores = text_cores(entries) if part.text_only else figure_cores(entries, roles, interrupted=interrupted)
    grouping = Grouper(entries, cores, part.columns, roles).group(before.alignment if before else None)
    part.alignment = grouping.alignment
    rows: list[DraftRow] = []
    tails: dict[DraftRow, tuple[list[BodyLine], list[BodyLine]]] = {}
    done, open_above = 0, before is not None
    for core, (start, end) in zip(cores, grouping.spans, strict=True):
        for entry in entries[done:start]:
            if open_above and not entry.heading:
                part.handed_back.append(_row([entry], part))
            else:
                rows.append(_heading(entry))
                open_above = open_above and (
                    entry.line.furniture or bool(vocabulary.CONTINUED.match(entry.line.text))
                )
        row = _row(entries[start:end], part)
        if open_above and interrupted and not core.sum and not row.cells[0]:
            part.handed_back.append(row)
        else:
            rows.append(row)
            if end > core.last + 1:
                tails[row] = entries[start : core.last + 1], entries[core.last + 1 : end]
        open_above = open_above and core.sum
        done = end
    if not cores and before:  # Only the end of a row has come over to this page.
        done = Grouper(entries, [], part.columns, roles).leading_lines()
        part.handed_back += [_row([entry], part) for entry in entries[:done]]
    set_kinds(rows, part)
    mark_parents(rows, roles)
    for row in rows:
        part.rows.append(row)
        # What follows a total heads the next group, or is no part of the table.
        own, tail = tails.get(row, ([], []))
        if tail and row.kind != "data" and not tail[0].line.text[0].islower() and tail[0].gap > -0.1:
            row.cells = _row(own, part).cells
            if row is rows[-1]:
                done -= len(tail)
            else:
                part.rows += map(_heading, tail)
    if done:
        part.end = sheet.lines.index(entries[done - 1].line) + 1
    part.sure = part.sure and grouping.sure and _is_regular(part, entries[:done])


def _heading(entry: BodyLine) -> DraftRow:
    """One phrase stays whole, however many columns it runs over."""
    cells = [[tokens] if tokens else [] for tokens in entry.cells]
    if len(entry.line.phrases) == 1 and (filled := list(filter(None, cells))):
        for cell in filled[1:]:
            filled[0][0] = filled[0][0] + cell.pop()
    return DraftRow("section", cells)


def _row(entries: list[BodyLine], part: TablePart) -> DraftRow:
    """A sub-line's words go to the description wherever they would spoil one of the row's figures."""
    roles = part.roles
    cells: list[list[list[Token]]] = [[] for _ in part.columns]
    for entry in entries:
        own = bool(entry.slots) or entry.sum or part.text_only
        priced = not own and any(is_amount(entry.text(at)) for at in roles.values)
        moved = []
        for at, tokens in enumerate(entry.cells):
            if not tokens:
                continue
            if at != roles.text and (own or (not priced and _stays(entry, at, roles))):
                cells[at].append(tokens)
            else:
                moved += tokens
        if moved:
            cells[roles.text].append(moved)
    return DraftRow("total" if entries[0].sum else "data", cells)


def _stays(entry: BodyLine, at: int, roles: Roles) -> bool:
    if at not in roles.values:
        return not (roles.numbered and at == roles.marker)
    text = entry.text(at)
    return is_sign(text) or (at != roles.key and len(entry.cells[at]) == 1 and text.rstrip(".").isalpha())


def _lacks_figures(row: DraftRow | None, roles: Roles) -> bool:
    """The page break fell between a row's name and its figures."""
    return row is not None and roles.marker is not None and not any(row.cells[at] for at in roles.values)


def set_kinds(rows: list[DraftRow], part: TablePart) -> None:
    judged = [row for row in rows if row.kind != "section"]
    texts = [row.texts for row in judged]
    kinds = row_kinds(part.whole.titles, texts, usual=part.whole.figures, sums=part.sums)
    for row, cells, kind in zip(judged, texts, kinds, strict=True):
        if row.kind == "total":
            row.kind = "carry" if totals.is_carry(label_of(cells)) else "total"
        elif kind in ("total", "carry", "header"):
            row.kind = kind
    _set_kinds_by_type([row for row in judged if row.kind == "data"], part)


def _set_kinds_by_type(rows: list[DraftRow], part: TablePart) -> None:
    """Among plain rows, a bold one that leaves most cells empty heads a group or sums it up."""
    named = [(row, next(cell[0][0] for cell in row.cells if cell)) for row in rows if any(row.cells)]
    bold = [row for row, word in named if word.bold]
    if 3 * len(bold) > len(named):
        return
    usual = median(sum(map(bool, row.cells)) for row, _ in named) if bold else 0
    for row in bold:
        texts = [text for text in row.texts if text]
        if len(texts) < usual and re.search(totals.TOTAL_STEMS, texts[0]) and re.search(r"\d", texts[-1]):
            row.kind = "total"
        elif 2 * len(texts) <= usual and part.roles.values and not any(map(is_figure, texts)):
            row.kind = "section"


def usual_figures(part: TablePart) -> int:
    counts = Counter(sum(map(is_figure, filter(None, row.texts))) for row in part.data_rows)
    return max(counts, key=lambda count: (counts[count], count), default=0)


def _is_regular(part: TablePart, entries: list[BodyLine]) -> bool:
    """Whether the rows look like what a table's rows are: named, and with one figure to a cell."""
    roles = part.roles
    rows = [row.texts for row in part.data_rows]
    if any(
        sum(is_amount(word) for word in cells[at].split() if not is_sign(word)) > 1
        for cells in rows
        for at in roles.values
    ):
        return False
    if any(entry.heading and any(is_amount(entry.text(at)) for at in roles.values) for entry in entries):
        return False
    if len(rows) < 2:
        return True
    dated = roles.marker is not None and not roles.numbered
    nameless = sum(
        not cells[roles.text] and len(label_of(cells)) < 4 and not (dated and cells[0]) for cells in rows
    )
    unnumbered = sum(not cells[0] for cells in rows) if roles.numbered else 0
    return 5 * nameless <= len(rows) and 3 * unnumbered <= len(rows)
