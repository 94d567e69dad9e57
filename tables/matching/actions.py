"""Makes, changes and deletes matches, and records people's decisions in them."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from knowledge.datasets.models import Sheet
from knowledge.scope import Scope, not_available
from tables.following.creation import checked_title
from tables.matching.access import OpenMatch, open_match
from tables.matching.engine.items import Kind
from tables.matching.models import DecidedRow, Match, MatchDecision
from tables.matching.result import Result
from tables.matching.rules import SIDES, Rule, SideName, check_rule, guessed_rule
from tables.matching.sides import side_of
from tables.results.access import require_role
from tables.results.models import LONGEST_TITLE, Role, Table
from tenants.audit import audit
from tenants.errors import Conflict, Refusal
from tenants.models import Member

MOST_DECIDED_ROWS = 1000


def draft(scope: Scope, kind: Kind, left: Table | Sheet, right: Table | Sheet) -> Match:
    """Unsaved, with a guessed rule. The caller has opened the tables."""
    if left == right:
        raise Refusal(_("Choose two different sides."))
    one, other = side_of(left, scope), side_of(right, scope)
    # A dataset's name is that of its file, which must not outlast it.
    titles = (
        side.title if isinstance(source, Table) else _("Dataset")
        for side, source in ((one, left), (other, right))
    )
    rule = guessed_rule(kind, one.columns, other.columns)
    match = Match(title=" – ".join(titles)[:LONGEST_TITLE], rule_data=rule.model_dump(mode="json"))
    for side, source in zip(SIDES, (left, right), strict=True):
        setattr(match, f"{side}_{'table' if isinstance(source, Table) else 'sheet'}", source)
    return match


@transaction.atomic
def create_match(
    *, actor: Member, kind: Kind, left: Table | Sheet, right: Table | Sheet, asked_as: str = ""
) -> Match:
    tables = [source for source in (left, right) if isinstance(source, Table)]
    for table, needs in zip(tables, (Role.EDITOR, Role.READER), strict=False):
        require_role(actor, table, needs)
    match = draft(Scope.for_member(actor), kind, left, right)
    match.author, match.asked_as = actor, asked_as
    match.save()
    audit(actor, "match.created", match=match.pk)
    return match


def _locked(actor: Member, match_id: int, needs: Role) -> OpenMatch:
    list(Match.objects.select_for_update(no_key=True).filter(pk=match_id).values_list("pk"))
    return open_match(actor, match_id, needs=needs)


def _changed(match: Match) -> None:
    Match.objects.filter(pk=match.pk).update(revision=F("revision") + 1)


@transaction.atomic
def update_match(
    *, actor: Member, match_id: int, title: str | None = None, rule: Rule | None = None
) -> Match:
    opened = _locked(actor, match_id, Role.EDITOR)
    match = opened.match
    match.title = match.title if title is None else checked_title(title)
    if rule:
        check_rule(rule, *(side_of(match.source(side), opened.scope).columns for side in SIDES))
        match.rule_data = rule.model_dump(mode="json")
    match.revision += 1
    match.save()
    audit(actor, "match.updated", match=match.pk)
    return match


@transaction.atomic
def delete_match(*, actor: Member, match_id: int) -> None:
    """Its tables stay."""
    _locked(actor, match_id, Role.EDITOR).match.delete()
    audit(actor, "match.deleted", match=match_id)


@transaction.atomic
def decide(
    *, actor: Member, match_id: int, left: Collection[str], right: Collection[str], together: bool
) -> MatchDecision:
    """Accepts or makes a match of these rows, by their keys, or splits one."""
    opened = _locked(actor, match_id, Role.REVIEWER)
    result = Result(opened.match, opened.scope)
    if not (left and right) or len(left) + len(right) > MOST_DECIDED_ROWS:
        message = _("Choose at least one row of each side, and at most %(limit)s rows.")
        raise Refusal(message % {"limit": MOST_DECIDED_ROWS})
    keys: dict[SideName, set[str]] = {}
    currencies = set()
    for side, given in zip(SIDES, (left, right), strict=True):
        items = result.items(side)
        if not items.keys() >= set(given):
            raise Conflict(_("One of these rows is no longer in the match. Load it again."))
        keys[side] = {items[key].copy_of or key for key in given}
        currencies |= {items[key].currency for key in given}
    if together and len(currencies) > 1:
        raise Refusal(_("These rows are in different currencies, and so cannot be matched."))
    for earlier, its in result.decisions:
        shared = its.left & keys["left"], its.right & keys["right"]
        if earlier.together and together and any(shared) and earlier.by != actor.user.email:
            raise Conflict(
                _("%(person)s has matched one of these rows. Split that first.") % {"person": earlier.by}
            )
        # A split stays for its other rows, since a person's match goes before it anyway.
        if earlier.together and (any(shared) if together else all(shared)):
            MatchDecision.objects.filter(pk=earlier.pk).delete()
    decision = MatchDecision.objects.create(
        match=opened.match, together=together, size=sum(map(len, keys.values())), by=actor.user.email
    )
    rows = []
    for side in SIDES:
        for key in sorted(keys[side]):
            rows.append(result.anchors[side].anchor(result.lines[side][key]))
            rows[-1].decision, rows[-1].side = decision, side
    DecidedRow.objects.bulk_create(rows)
    _changed(opened.match)
    audit(actor, "match.joined" if together else "match.split", match=match_id, rows=len(rows))
    return decision


@transaction.atomic
def undo_decision(*, actor: Member, match_id: int, decision_id: int) -> None:
    opened = _locked(actor, match_id, Role.REVIEWER)
    if all(each.pk != decision_id for each, _keys in Result(opened.match, opened.scope).decisions):
        raise not_available(decision_id)
    MatchDecision.objects.filter(pk=decision_id).delete()
    _changed(opened.match)
    audit(actor, "match.undone", match=match_id)
