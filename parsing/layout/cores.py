"""Finds the core of each row: the lines that carry its number and its figures."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise, takewhile
from statistics import median

from parsing.layout import vocabulary
from parsing.layout.figures import digits_of, is_amount, is_day, is_figure, is_value
from parsing.layout.geometry import Line, Token
from parsing.layout.roles import Roles
from parsing.values import totals

_REFERENCE = re.compile(r"[\d.]*\d{4}(?:\.\d)?")


@dataclass(slots=True, eq=False)
class BodyLine:
    """A line of a table's body with its words in their columns."""

    line: Line
    cells: list[list[Token]]
    gap: float  # the white space above it
    ruled: bool  # a rule runs above it
    record: bool
    sum: bool
    slots: frozenset[int] = frozenset()  # the columns in which it holds the row's own figures
    heading: bool = False
    share: bool = False  # with others, it adds up to a row above and has the same figures as that

    def text(self, column: int) -> str:
        return " ".join([token.text for token in self.cells[column]])


@dataclass(slots=True)
class Core:
    first: int
    last: int
    slots: set[int] = field(default_factory=set)
    sum: bool = False


def figure_cores(entries: list[BodyLine], roles: Roles, *, interrupted: bool) -> list[Core]:
    """`interrupted` says that the page before ended in a row which still lacks its figures."""
    counted = roles.values | ({roles.marker} if roles.marker is not None else set())
    for entry in entries:
        if entry.record and vocabulary.COUNT.fullmatch(text := entry.line.text):
            entry.sum |= bool(vocabulary.ROWS.search(text))
        if entry.record or entry.sum:
            entry.slots = frozenset(at for at in counted if entry.cells[at] and is_value(entry.text(at)))
    _demote_small_print(entries, roles)
    _mark_breakdowns(entries, roles)
    _demote_sub_lines(entries, roles)
    _settle_breakdowns(entries, roles)
    cores: list[Core] = []
    figures_lead = next((roles.marker not in e.slots for e in entries if e.slots and not e.sum), False)
    figures_lead = figures_lead and not interrupted
    for at, entry in enumerate(entries):
        if entry.sum:
            cores.append(Core(at, at, sum=True))
        elif not entry.slots:
            continue
        elif cores and _completes(cores[-1], entries, at, roles, figures_lead=figures_lead):
            cores[-1].last = at
            cores[-1].slots |= entry.slots
        elif cores and not cores[-1].sum and _is_second_tier(entry, cores[-1], roles):
            entry.slots = frozenset()
        else:
            cores.append(Core(at, at, set(entry.slots)))
    for core in cores:
        if roles.values and not core.sum and not core.slots & roles.values:
            _settle_bare_marker(core, cores, entries, roles)
    return [core for core in cores if core.sum or core.slots]


def text_cores(entries: list[BodyLine]) -> list[Core]:
    """Without figures, a row begins after a rule, after a wider gap, or where its first cell does."""
    lines = [at for at, entry in enumerate(entries) if entry.record]
    inner = entries[lines[0] + 1 : lines[-1] + 1] if lines else []
    if any(entry.ruled for entry in inner):
        bands = [sum(entry.ruled for entry in entries[1 : at + 1]) for at in lines]
        starts = [at for index, at in enumerate(lines) if not index or bands[index] != bands[index - 1]]
    else:
        tightest = min((entry.gap for entry in inner), default=0.0)
        spaced = [at for at in lines[1:] if entries[at].gap > tightest + 0.25 * entries[at].line.size]
        filled = [at for at in lines[1:] if entries[at].cells[0]]
        starts = lines[:1] + (spaced if 3 * len(spaced) >= len(filled) else filled)
    for at in starts:
        entries[at].slots = frozenset(column for column, cell in enumerate(entries[at].cells) if cell)
    return [Core(at, at, set(entries[at].slots)) for at in starts]


def _completes(core: Core, entries: list[BodyLine], at: int, roles: Roles, *, figures_lead: bool) -> bool:
    """Whether this line holds figures that the row above it lacks."""
    entry = entries[at]
    between = entries[core.last + 1 : at + 1]
    if core.sum or core.slots & entry.slots or any(other.ruled for other in between):
        return False
    # A debit and a credit, of which only one prints the day's date, are two bookings.
    dated = roles.marker is not None and not roles.numbered
    if dated and all(_is_priced(line, roles) for line in (entries[core.first], entry)):
        return False
    if roles.marker in entry.slots:
        following = next((other for other in islice(entries, at + 1, None) if other.slots), None)
        spare = (
            roles.numbered and len(entry.slots) == 1 and (not following or roles.marker in following.slots)
        )
        return (figures_lead or spare) and (
            not entry.cells[roles.text] or len(entry.slots) == 1 or roles.key not in core.slots
        )
    if not core.slots & roles.values:
        return True
    described = any(other.cells[roles.text] for other in entries[core.first : core.last + 1])
    if not entry.cells[roles.text] or not described:
        return True
    # A date or a reference, unlike a lone quantity, leaves the row waiting for its amount.
    own = [line.text(at) for line in entries[core.first : core.last + 1] for at in line.slots & roles.values]
    if all(is_day(text) or _REFERENCE.fullmatch(text) for text in own) and _is_priced(entry, roles):
        return True
    return roles.key not in core.slots and roles.key in entry.slots and len(own) > 1


def _is_priced(entry: BodyLine, roles: Roles) -> bool:
    amounts = (entry.text(at) for at in entry.slots & roles.values)
    return bool(entry.cells[roles.text]) and any(is_amount(text) and not is_day(text) for text in amounts)


def _is_second_tier(entry: BodyLine, core: Core, roles: Roles) -> bool:
    """Figures below a row's own, such as a discount rate or "per 100", without an amount."""
    if roles.marker in entry.slots or roles.key in entry.slots or entry.ruled:
        return False
    close = (
        roles.key in core.slots
        and entry.gap < 0.3 * entry.line.size
        and len(core.slots) > 2
        and entry.slots < core.slots
    )
    if len(entry.slots) == 1 and (close or (roles.numbered and roles.marker in core.slots)):
        return True
    return not entry.cells[roles.text] and len(entry.slots) < len(core.slots) - 1


def _settle_bare_marker(core: Core, cores: list[Core], entries: list[BodyLine], roles: Roles) -> None:
    """A number without figures heads a group or is an item free of charge. A date is a further line."""
    entry = entries[core.first]
    following = next(
        (entries[other.first] for other in cores if other.first > core.last and not other.sum), None
    )
    number = entry.text(0).rstrip(".")
    heads = (
        following is not None
        and following.text(0).startswith(number + ".")
        and following.text(0) != entry.text(0)
    )
    items = (other for other in entries if other.slots & roles.values and not other.sum)
    bold = entry.line.bold and not any(other.line.tokens[0].bold for other in items)
    if roles.numbered and (heads or bold):
        entry.heading = True
    elif roles.numbered or (core is cores[-1] and entry.cells[roles.text]):
        return
    entry.slots = frozenset()
    core.slots.clear()


def _demote_small_print(entries: list[BodyLine], roles: Roles) -> None:
    """A smaller amount right below a row's own, such as the gross one, is no row and no total."""
    if roles.key is None:
        return
    for above, entry in pairwise(entries):
        own, main = entry.cells[roles.key], above.cells[roles.key]
        below_row = own and main and above.slots and not above.sum and entry.gap < 0.5 * entry.line.size
        if (
            below_row
            and roles.marker not in entry.slots
            and own[0].bottom - own[0].top < 0.9 * (main[0].bottom - main[0].top)
        ):
            entry.sum, entry.record, entry.slots = False, True, frozenset()


def _demote_sub_lines(entries: list[BodyLine], roles: Roles) -> None:
    """Takes the figures' weight from lines that only say more about the row above them."""
    lines = [entry for entry in entries if entry.slots & roles.values and not entry.sum]
    if not lines:
        return
    usual = median(len(entry.slots) for entry in lines if len(entry.slots) >= len(lines[0].slots))
    labels = Counter(entry.text(roles.text) for entry in entries if entry.slots)
    parent: BodyLine | None = None
    for entry in entries:
        if entry.sum:
            if parent and labels[entry.text(roles.text)] > 1 and _smaller(entry, parent, roles):
                entry.sum, entry.record, entry.slots = False, True, frozenset()  # each row's own tax
            else:
                parent = None
        elif not entry.slots:
            continue
        elif (
            parent
            and not entry.share
            and roles.marker not in entry.slots
            and _details(entry, parent, roles, usual, labels)
        ):
            entry.slots = frozenset()
        else:
            parent = entry


def _indented(entry: BodyLine, parent: BodyLine, roles: Roles) -> bool:
    own, above = entry.cells[roles.text], parent.cells[roles.text]
    shifted = bool(own and above) and own[0].left > above[0].left + 0.4 * entry.line.size
    return shifted and abs(own[0].left + own[-1].right - above[0].left - above[-1].right) > 2  # or centred


def _breakdowns(entries: list[BodyLine], roles: Roles) -> Iterator[tuple[BodyLine, list[BodyLine]]]:
    """Each line with the lines beneath it that add up to it."""
    if roles.key is None:
        return
    lines = [entry for entry in entries if roles.key in entry.slots]
    for at, parent in enumerate(lines):
        if parent.sum or not parent.slots:
            continue
        below = (lines[later] for later in range(at + 1, len(lines)))
        parts: list[BodyLine] = []
        for entry in takewhile(partial(_is_beneath, parent, roles), below):
            if not parts or not _is_beneath(parts[-1], roles, entry):
                parts.append(entry)
        amount = digits_of(parent.text(roles.key)) if parts else 0
        if amount and amount == sum(digits_of(part.text(roles.key)) for part in parts):
            yield parent, parts


def _mark_breakdowns(entries: list[BodyLine], roles: Roles) -> None:
    """The unnumbered parts of a numbered item only describe it, and so do its net amount and its tax."""
    for parent, parts in _breakdowns(entries, roles):
        alike = all(part.slots == parent.slots and not _smaller(part, parent, roles) for part in parts)
        if alike and len(parts) > 1 and not any(totals.mentions_total(p.text(roles.text)) for p in parts):
            for part in parts:
                part.share = True


def _settle_breakdowns(entries: list[BodyLine], roles: Roles) -> None:
    """A line with only the sum of the items beneath it heads their group."""
    for parent, parts in _breakdowns(entries, roles):
        if len(parent.slots & roles.values) == 1 < len(parts[0].slots & roles.values):
            parent.sum = True
        elif not parts[0].share:
            for part in parts:
                part.slots = frozenset()


def _is_beneath(parent: BodyLine, roles: Roles, entry: BodyLine) -> bool:
    if entry.sum:
        return False
    if roles.numbered and parent.cells[0] and entry.cells[0]:
        return entry.text(0).startswith(parent.text(0).rstrip(".") + ".") and entry.text(0) != parent.text(0)
    heads = parent.line.bold and not entry.line.tokens[0].bold and len(parent.slots) < len(entry.slots)
    return heads or _indented(entry, parent, roles)


def _smaller(entry: BodyLine, parent: BodyLine, roles: Roles) -> bool:
    own, above = entry.cells[roles.text], parent.cells[roles.text]
    return bool(own and above) and own[0].bottom - own[0].top < 0.93 * (above[0].bottom - above[0].top)


def _details(entry: BodyLine, parent: BodyLine, roles: Roles, usual: float, labels: Counter[str]) -> bool:
    label = " ".join(phrase.text for phrase in entry.line.phrases if not is_figure(phrase.text))
    if not label or not parent.slots & roles.values:
        return False
    sparse = len(entry.slots) < usual
    own, above = entry.cells[roles.text], parent.cells[roles.text]
    # A discount that is printed like an item is one.
    subordinate = (
        roles.numbered or not own or _indented(entry, parent, roles) or _smaller(entry, parent, roles)
    )
    if sparse and (totals.is_included(label) or (subordinate and vocabulary.is_discount(label))):
        return True
    if not own or not above or not entry.slots <= parent.slots:
        return False
    indented = _indented(entry, parent, roles)
    smaller = _smaller(entry, parent, roles)
    recurs = labels[entry.text(roles.text)] > 1 or totals.mentions_total(label)
    priced = roles.key is not None and is_amount(entry.text(roles.key))
    lesser = roles.numbered or (roles.key is not None and is_amount(parent.text(roles.key)))
    return (smaller and (sparse or indented)) or (
        indented and ((not priced and lesser) or (priced and recurs and len(entry.slots) == 1))
    )
