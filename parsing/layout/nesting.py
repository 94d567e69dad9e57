"""Finds the rows whose figures are part of those of a row above, so that a sum counts them once."""

from parsing.layout.figures import digits_of, is_amount
from parsing.layout.parts import DraftRow
from parsing.layout.roles import Roles
from parsing.values import totals


def mark_parents(rows: list[DraftRow], roles: Roles) -> None:
    """Rows are part of the one that they stand under if they add up to it, or say "of which"."""
    if roles.key is None:
        return
    children: dict[DraftRow, list[DraftRow]] = {}
    open_rows: list[DraftRow] = []
    for row in rows:
        if row.kind != "data" or not row.cells[roles.text]:
            open_rows.clear()
            continue
        while open_rows and not _is_under(row, open_rows[-1], roles):
            open_rows.pop()
        if open_rows:
            children.setdefault(open_rows[-1], []).append(row)
        open_rows.append(row)
    for parent, below in children.items():
        whole, parts = parent.texts, [row.texts for row in below]
        adds_up = any(
            digits_of(whole[at]) == sum(digits_of(cells[at]) for cells in parts) != 0
            for at in ({roles.key} if is_amount(whole[roles.key]) or len(parts) < 2 else roles.values)
        )
        if adds_up or totals.is_included(parts[0][roles.text]):
            for row in below:
                row.parent = parent


def _is_under(row: DraftRow, above: DraftRow, roles: Roles) -> bool:
    if roles.numbered and row.cells[0] and above.cells[0]:
        own, number = (one.cells[0][0][0].text.rstrip(".") for one in (row, above))
        return own.startswith(number + ".")
    name, other = row.cells[roles.text][0], above.cells[roles.text][0]
    indented = name[0].left > other[0].left + 0.4 * (name[0].bottom - name[0].top)
    # Names that are centred or flush right begin at different places too.
    aligned = min(
        abs(name[0].left + name[-1].right - other[0].left - other[-1].right),
        4 * abs(name[-1].right - other[-1].right),
    )
    return (indented and aligned > 0.5) or (_says_included(row, roles) and not _says_included(above, roles))


def _says_included(row: DraftRow, roles: Roles) -> bool:
    return totals.is_included(" ".join([token.text for token in row.cells[roles.text][0][:2]]))
