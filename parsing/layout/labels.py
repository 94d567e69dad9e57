"""Gives each column its label from the header, and joins columns that the header shows to be one."""

from itertools import pairwise

from parsing.layout import vocabulary
from parsing.layout.columns import Column, cut_phrases
from parsing.layout.geometry import Line, Phrase, Sheet, overlap
from parsing.layout.lines import rule_under


def label_columns(
    columns: list[Column], header: list[Line], cuts: list[float], walls: list[float]
) -> list[Column]:
    heads = _heads(columns, header, cuts)
    matches = _match(heads, columns, walls)
    for at, head in enumerate(heads):
        if at in matches:
            matches[at].label = head.label
    columns = sorted(
        [*columns, *(head for at, head in enumerate(heads) if at not in matches)],
        key=lambda column: (
            column.left if column.members or not column.label else (column.left + column.right) / 2
        ),
    )
    _join_unlabelled(columns, walls, labelled=bool(heads))
    for before, column in pairwise(columns):
        if not column.members and overlap(before, column) > 0:  # A long text reaches into an empty column.
            column.left = min(before.right, column.right - 1)
    return columns


def spread_headings(columns: list[Column], header: list[Line], sheet: Sheet) -> None:
    """A heading with a rule over several columns is part of the label of each."""
    for phrase in (phrase for line in header[:-1] for phrase in line.phrases):
        if rule := rule_under(sheet, phrase):
            own = [column for column in columns if column.label == [phrase] and not column.members]
            if own and sum(overlap(column, rule) > 0 and bool(column.label) for column in columns) > 2:
                columns.remove(own[0])  # It stands between its columns, and is none itself.
            for column in columns[1:]:
                under = (
                    rule.left < (column.left + column.right) / 2 < rule.right and rule.left > columns[0].left
                )
                if under and column.label and not any(p.tokens[0] in phrase.tokens for p in column.label):
                    column.label = sorted([phrase, *column.label], key=lambda p: round(p.tokens[0].top))


def _heads(columns: list[Column], header: list[Line], cuts: list[float]) -> list[Column]:
    """The header's phrases in stacks. A phrase over several stacks heads a group, and joins each of them."""
    heads: list[Column] = []
    for line in sorted(header, key=lambda line: (-len(line.phrases), -line.top)):
        others = [phrase for other in header if other is not line for phrase in other.phrases]
        before = list(heads)
        for whole in cut_phrases(line, cuts):
            grouping = sum(overlap(head, whole) > 0 for head in before) > 1 and line.top < header[-1].top
            for phrase in [whole] if grouping else _parted(whole, columns, line.phrases, others):
                touched = [head for head in before if overlap(head, phrase) > 0]
                if not touched:
                    heads.append(Column(phrase.left, phrase.right, label=[phrase]))
                for head in touched if grouping else sorted(touched, key=lambda h: -overlap(h, phrase))[:1]:
                    head.label.append(phrase)
                    if len(touched) == 1:
                        head.cover(phrase)
    for head in heads:
        head.label.sort(key=lambda phrase: (round(phrase.tokens[0].top), phrase.left))
    return sorted(heads, key=lambda head: head.left)


def _parted(
    phrase: Phrase, columns: list[Column], beside: list[Phrase], others: list[Phrase]
) -> list[Phrase]:
    """Parts the labels of two columns that stand only a space apart."""
    reach = phrase.size
    touched = [
        column
        for column in columns
        if overlap(column, phrase) > -reach
        and not column.holds_signs
        and not any(overlap(column, other) > 0 for other in beside if overlap(other, phrase) <= 0)
    ]
    best: tuple[float, int] | None = None
    for before, after in pairwise(touched):
        for at in range(1, len(phrase.tokens)):
            head, tail = Phrase(phrase.tokens[:at]), Phrase(phrase.tokens[at:])
            named = vocabulary.names_column(head.text) + vocabulary.names_column(tail.text)
            miss = min(abs(head.right - before.right), abs(tail.left - after.left))
            apart = head.right < after.left + 1 and tail.left > before.right - 1
            if (
                apart
                and (named == 2 or (miss < 1 and after.holds_figures))
                and (best is None or miss < best[0])
            ):
                best = miss, at
        if best:
            rest = _parted(Phrase(phrase.tokens[best[1] :]), touched[touched.index(after) :], beside, others)
            return [Phrase(phrase.tokens[: best[1]]), *rest]
    return [phrase]


def _match(heads: list[Column], columns: list[Column], walls: list[float]) -> dict[int, Column]:
    """The best pairing that keeps both orders. A label may stand left of its right-aligned figures."""
    best: list[list[tuple[float, dict[int, Column]]]] = [[(0.0, {})] * (len(columns) + 1)]
    for at, head in enumerate(heads):
        row = [best[-1][0]]
        for index, column in enumerate(columns):
            score, pairs = best[-1][index]
            paired = (score + _affinity(head, column, walls), {**pairs, at: column})
            row.append(max(row[-1], best[-1][index + 1], paired, key=lambda option: option[0]))
        best.append(row)
    return best[-1][-1][1]


def _affinity(head: Column, column: Column, walls: list[float]) -> float:
    if _walled(head, column, walls):
        return -1
    shared, size = overlap(head, column), head.label[0].size
    weight = 0.4 if column.holds_signs else 1 if column.members else 0.8
    if shared > 0:
        left, right = abs(head.left - column.left), abs(head.right - column.right)
        flush = min(left, right if column.holds_figures else left) < 0.5 * size
        return weight * (1 + 0.2 * shared / (head.right - head.left + 1) + 0.3 * flush)
    usual_side = (column.left > head.left) == column.holds_figures
    return weight * (0.9 + shared / (size * (25 if usual_side else 8)))


def _walled(one: Column, other: Column, walls: list[float]) -> bool:
    low, high = sorted(((one.left + one.right) / 2, (other.left + other.right) / 2))
    return overlap(one, other) <= 0 and any(low < wall < high for wall in walls)


def _join_unlabelled(columns: list[Column], walls: list[float], *, labelled: bool) -> None:
    at = 0
    while at < len(columns):
        column = columns[at]
        before = columns[at - 1] if at and not _walled(columns[at - 1], column, walls) else None
        after = (
            columns[at + 1] if at + 1 < len(columns) and not _walled(column, columns[at + 1], walls) else None
        )
        host = None if column.label else _host(column, before, after, labelled=labelled)
        if host:
            host.absorb(columns.pop(at))
        else:
            at += 1


def _host(column: Column, before: Column | None, after: Column | None, *, labelled: bool) -> Column | None:
    if column.holds_signs:
        size = column.members[0][1].size
        sides = [side for side in (before, after) if side and side.holds_figures]
        if before in sides and (overlap(before, column) > -1.5 * size or column.members[0][1].text in "%+-–"):
            return before
        return sides[-1] if sides else None
    if before and any(overlap(phrase, column) > 0 for phrase in before.label):
        both_figures = column.holds_figures and before.holds_figures and _share_lines(before, column)
        if not both_figures:
            return before
    if column.holds_figures and after and not after.holds_figures and vocabulary.names_figure(after.title):
        # A quantity whose label stands over its unit.
        return after if overlap(column, after) > -1.5 * after.label[0].size else None
    if (
        before
        and before.label
        and not (before.holds_amounts or column.holds_figures or _share_lines(before, column))
        and len(before.members) < len(column.members)
    ):
        return before  # The texts of one column begin at several places.
    if not column.members:
        texts = [side for side in (before, after) if side and not side.holds_figures]
        return texts[0] if texts and (labelled or texts[0].members) else None
    for side in (before, after):
        if side and side.members and side.holds_figures == column.holds_figures:
            if (
                not column.holds_figures
                and side is before
                and labelled
                and 2 * len(column.members) <= len(side.members)
            ):
                return side
            close = overlap(side, column) > -0.8 * column.members[0][1].size
            if not _share_lines(side, column) and (close or not column.holds_figures):
                return side
    return None


def _share_lines(one: Column, other: Column) -> bool:
    return not {line for line, _ in one.members}.isdisjoint(line for line, _ in other.members)
