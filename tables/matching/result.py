"""Works a match out over the rows that its viewer may read."""

import threading
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, TypeVar
from zlib import crc32

from django.utils.translation import get_language, gettext_lazy, ngettext
from django.utils.translation import gettext as _

from knowledge.scope import Scope
from tables.matching.anchors import Anchors
from tables.matching.engine.items import Decision, Difference, Item, Reason, because
from tables.matching.engine.matcher import Matching, account_for
from tables.matching.line_items import items_of
from tables.matching.models import DecidedRow, Match, MatchDecision
from tables.matching.rules import LABELS, SIDES, SideName
from tables.matching.sides import Line, Side, side_of
from tenants.errors import Refusal

Place = Literal["differs", "suggested", "left_only", "right_only", "matched"]
# In the order in which a person should look at them.
PLACES: dict[Place, Any] = {
    "differs": gettext_lazy("Differing"),
    "suggested": gettext_lazy("Suggested"),
    "left_only": gettext_lazy("Without counterpart"),
    "right_only": gettext_lazy("Without counterpart"),
    "matched": gettext_lazy("Agreeing"),
}
T = TypeVar("T")
# Paging through a large match must not work it out again. Each key says exactly whose rows these are.
_MOST_KEPT = 6
_kept: OrderedDict[Hashable, Any] = OrderedDict()
_keeping = threading.Lock()


def _remembered(key: Hashable, make: Callable[[], T]) -> T:
    with _keeping:
        found: T | None = _kept.get(key)
    found = make() if found is None else found
    with _keeping:
        _kept[key] = found
        _kept.move_to_end(key)
        while len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return found


def _anchors_of(side: Side) -> Anchors:
    """The same object while its lines are, so that a comment or a check on a row costs no new matching."""
    latest: dict[Hashable, Anchors] = _remembered(side.origin, dict)
    if anchors := latest.get(side.version):
        return anchors
    anchors = Anchors(side.columns, side.lines(), whole_documents=side.whole_documents)
    with _keeping:
        anchors = next((each for each in latest.values() if each.has_lines_of(anchors)), anchors)
        latest.clear()
        latest[side.version] = anchors
    return anchors


@dataclass(slots=True)
class Pairing:
    """A group, or a row without a counterpart."""

    place: Place
    left: list[Item]
    right: list[Item]
    reasons: list[Reason]
    differences: list[Difference]
    decision: MatchDecision | None = None

    def items(self, side: SideName) -> list[Item]:
        return self.left if side == "left" else self.right

    @property
    def name(self) -> str:
        """Its first row's key, and a hash that changes with its rows."""
        keys = repr([[item.key for item in items] for items in (self.left, self.right)])
        return f"{(self.left or self.right)[0].key}.{crc32(keys.encode()):x}"


@dataclass
class _Worked:
    """With people's decisions."""

    pairings: list[Pairing]
    # By currency, side and place.
    sums: dict[tuple[str, str, str], Decimal]
    # With the keys of their rows, where all of these were found.
    decisions: list[tuple[MatchDecision, Decision]]
    lost_decisions: int


@dataclass
class _Ruled:
    """What the rule alone makes of the rows. Working this out takes nearly all the time."""

    matching: Matching
    left_out: int
    assumed_currency: str
    without_amount: int
    # The latest, by match and revision.
    worked: dict[tuple[int | None, int], _Worked] = field(default_factory=dict)
    # What a search looks through, by language and formats.
    texts: dict[Hashable, dict[Item, str]] = field(default_factory=dict)


class Result:
    """Make one for each request. `match` may be unsaved."""

    def __init__(self, match: Match, scope: Scope) -> None:
        self.match, self.rule = match, match.rule
        self.sides: dict[SideName, Side] = {side: side_of(match.source(side), scope) for side in SIDES}

    @property
    def pending(self) -> int:
        return sum(side.pending for side in self.sides.values())

    @cached_property
    def anchors(self) -> dict[SideName, Anchors]:
        return {name: _anchors_of(side) for name, side in self.sides.items()}

    @cached_property
    def lines(self) -> dict[SideName, dict[str, Line]]:
        return {name: anchors.by_key for name, anchors in self.anchors.items()}

    @cached_property
    def _ruled(self) -> _Ruled:
        if self.rule.kind == "columns" and not self.rule.keys:
            raise Refusal(_("Choose the columns by which rows belong together."))
        rows = tuple(anchors.serial for anchors in self.anchors.values())
        return _remembered((self.rule.model_dump_json(), rows), self._apply_rule)

    @cached_property
    def _worked(self) -> _Worked:
        key = self.match.pk, self.match.revision
        worked = self._ruled.worked.get(key) or self._apply_decisions()
        self._ruled.worked = {key: worked}
        return worked

    def items(self, side: SideName) -> dict[str, Item]:
        """Those that take part, by key."""
        return self._ruled.matching.by_key[SIDES.index(side)]

    def texts(self, formats: Hashable) -> dict[Item, str]:
        """For the caller to fill. It lasts as long as the items do."""
        return self._ruled.texts.setdefault((get_language(), formats), {})

    def _items(self, name: SideName) -> list[Item]:
        side, lines = self.sides[name], list(self.lines[name].values())
        return items_of(self.rule, name, side.columns, lines, whole_documents=side.whole_documents)

    def _apply_rule(self) -> _Ruled:
        every = {name: self._items(name) for name in SIDES}
        left, right = ([i for i in every[name] if not self._is_no_row(name, i)] for name in SIDES)
        currency = _assume_currency(left + right)
        left_out = sum(map(len, every.values())) - len(left) - len(right)
        unknown = sum(item.amount is None for item in left + right)
        return _Ruled(Matching(self.rule.kind, left, right, self.rule.limits), left_out, currency, unknown)

    def _apply_decisions(self) -> _Worked:
        decisions, lost = self._decisions()
        outcome = self._ruled.matching.outcome([one for _, one in decisions])
        stored = {id(one): row for row, one in decisions}
        pairings = [
            Pairing(g.status, g.left, g.right, g.reasons, g.differences, stored.get(id(g.decision)))
            for g in outcome.groups
        ]
        left, right = (because(f"{self.rule.kind}_{side}_only") for side in SIDES)
        pairings += (
            Pairing("left_only", [i], [], [outcome.notes.get(i, left)], []) for i in outcome.left_only
        )
        pairings += (
            Pairing("right_only", [], [i], [outcome.notes.get(i, right)], []) for i in outcome.right_only
        )
        order = {place: at for at, place in enumerate(PLACES)}
        pairings.sort(key=lambda pairing: order[pairing.place])
        return _Worked(pairings, account_for(outcome), decisions, lost)

    def _is_no_row(self, side: SideName, item: Item) -> bool:
        """Such as that of a letter among the invoices."""
        is_empty = item.amount is None and not (item.number or item.text or item.keys)
        return is_empty and self.lines[side][item.key].uncertain

    def _decisions(self) -> tuple[list[tuple[MatchDecision, Decision]], int]:
        """Those whose rows the viewer has, oldest first, and how many no longer find a row."""
        rows: dict[MatchDecision, list[DecidedRow]] = defaultdict(list)
        stored = DecidedRow.objects.filter(decision__match=self.match.pk or 0).select_related("decision")
        for row in stored.order_by("decision_id"):
            rows[row.decision].append(row)
        anchors, readable = self.anchors, {name: side.document_ids for name, side in self.sides.items()}
        found, lost = [], 0
        for decision, own in rows.items():
            left, right = (
                frozenset(line.key for row in own if row.side == name and (line := anchors[name].find(row)))
                for name in SIDES
            )
            if len(left) + len(right) == decision.size:
                found.append((decision, Decision(left, right, decision.together)))
            elif len(own) == decision.size:
                lost += all(r.document_id in readable[name] for name in SIDES for r in own if r.side == name)
        return found, lost

    @property
    def pairings(self) -> list[Pairing]:
        return self._worked.pairings

    @property
    def decisions(self) -> list[tuple[MatchDecision, Decision]]:
        return self._worked.decisions

    @cached_property
    def counts(self) -> dict[Place, int]:
        counts = Counter(pairing.place for pairing in self.pairings)
        return {place: counts[place] for place in PLACES}

    def account(self) -> list[tuple[str, SideName, dict[str, Decimal]]]:
        """For each currency and side: its sums by status, as "unmatched", and their "total"."""
        sums, lines = self._worked.sums, []
        for currency in sorted({key[0] for key in sums}):
            for side in SIDES:
                places = ("matched", "differs", "suggested", "unmatched")
                parts = {place: sums.get((currency, side, place), Decimal(0)) for place in places}
                lines.append((currency, side, parts | {"total": sum(parts.values(), Decimal(0))}))
        return lines if any(sums.values()) else []

    def column_of(self, difference: Difference) -> str:
        if isinstance(difference.field, int):
            return self.rule.compare[difference.field][0]
        return self.rule.left.get(difference.field) or str(LABELS[difference.field])

    def remarks(self) -> list[str]:
        """What may be missing from it."""
        ruled, worked, remarks = self._ruled, self._worked, []
        for side in self.sides.values():
            values = {"title": side.title}
            if side.pending:
                text = _("Documents of “%(title)s” that are still to be read: %(count)s.")
                remarks.append(f"{text % (values | {'count': side.pending})} {side.stopped}".strip())
            if side.doubtful:
                text = _(
                    "Documents of “%(title)s” that need a look, as rows may be wrong or missing: %(count)s."
                )
                remarks.append(text % (values | {"count": side.doubtful}))
        for name, side in self.sides.items():
            if not (self.lines[name] or side.pending):
                remarks.append(_("“%(title)s” has no rows.") % {"title": side.title})
            elif self.rule.kind == "payments" and not (
                side.whole_documents or "amount" in self.rule.columns(name)
            ):
                remarks.append(_("No column of “%(title)s” is set as the amount.") % {"title": side.title})
        if ruled.without_amount and self.rule.kind == "payments":
            text = _("Rows whose amount is missing or could not be read, and which are in no sum: %(count)s.")
            remarks.append(text % {"count": ruled.without_amount})
        if ruled.left_out:
            text = _("Uncertain rows that have neither a number nor an amount, and are left out: %(count)s.")
            remarks.append(text % {"count": ruled.left_out})
        if ruled.assumed_currency:
            text = _("Rows that name no currency are taken to be in %(currency)s.")
            remarks.append(text % {"currency": ruled.assumed_currency})
        if worked.lost_decisions:
            text = ngettext(
                "%(count)s decision no longer applies, as a row of it has changed or was rejected.",
                "%(count)s decisions no longer apply, as a row of each has changed or was rejected.",
                worked.lost_decisions,
            )
            remarks.append(text % {"count": worked.lost_decisions})
        return remarks

    @property
    def document_ids(self) -> set[int]:
        return self.sides["left"].document_ids | self.sides["right"].document_ids


def _assume_currency(items: list[Item]) -> str:
    """Gives the usual currency to the items that name none, and returns it if there were any."""
    counts = Counter(item.currency for item in items if item.amount is not None)
    unnamed = counts.pop("", 0)
    if not counts:
        return ""
    usual = min(counts, key=lambda currency: (-counts[currency], currency))
    for item in items:
        item.currency = item.currency or usual
    return usual if unnamed else ""
