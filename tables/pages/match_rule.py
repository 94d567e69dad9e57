"""The side panel in which an editor changes a match's title and rule."""

from decimal import Decimal
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from pydantic import ValidationError

from knowledge.form_input import go_to, text_in
from tables.matching.access import open_match
from tables.matching.actions import update_match
from tables.matching.result import Result
from tables.matching.rules import FIELDS, LABELS, MOST_PAIRS, SIDES, Rule, fits
from tables.results.locales import Formats
from tables.results.models import LONGEST_TITLE, Role
from tables.results.sheets import formats_for
from tables.results.typed_input import entered_number
from tenants.errors import Refusal
from tenants.middleware import MemberRequest, member_view

_BLANK_PAIRS = 2


def _sent(data: QueryDict, earlier: Rule, formats: Formats) -> Rule:
    def number(name: str) -> Decimal | None:
        return entered_number(text, formats) if (text := text_in(data, name).strip()) else None

    given: dict[str, Any] = {"kind": earlier.kind}
    for side in SIDES:
        names = ((field, text_in(data, f"{side}-{field}")) for field in FIELDS[earlier.kind][side])
        given[side] = {field: name for field, name in names if name}
    for name in ("keys", "compare"):
        pairs = zip(data.getlist(f"{name}-left"), data.getlist(f"{name}-right"), strict=False)
        given[name] = [pair for pair in pairs if any(pair)]
        if not all(map(all, given[name])):
            raise Refusal(_("Choose a column of each side for every pair."))
    limits: dict[str, Any] = {
        name: {part: number(f"{name}-{part}") for part in ("amount", "percent")}
        for name in ("amount", "quantity")
    }
    limits |= {name: value for name in ("cash_discount", "days") if (value := number(name)) is not None}
    try:
        return Rule.model_validate(given | {"limits": limits})
    except ValidationError:
        raise Refusal(
            _("No limit may be negative. A percentage may be up to 100, a cash discount 20, and days 3,650.")
        ) from None


@never_cache
@require_http_methods(["GET", "POST"])
@member_view
def rule(request: MemberRequest, match_id: int) -> HttpResponse:
    opened, formats = open_match(request.member, match_id, needs=Role.EDITOR), formats_for(request)
    present = opened.match.rule
    if request.method == "POST":
        title, sent = text_in(request.POST, "title"), _sent(request.POST, present, formats)
        update_match(actor=request.member, match_id=match_id, title=title, rule=sent)
        return go_to(request, reverse("tables:match", args=[match_id]))
    sides = Result(opened.match, opened.scope).sides

    def text(value: Decimal | int | None) -> str:
        return "" if value is None else formats.number(Decimal(value), grouped=False)

    def lines(pairs: list[tuple[str, str]]) -> list[Any]:
        pairs = [*pairs, *[("", "")] * _BLANK_PAIRS][:MOST_PAIRS]
        return [list(zip(SIDES, sides.values(), pair, strict=True)) for pair in pairs]

    fields = {
        name: [
            (
                field,
                LABELS[field],
                present.columns(name).get(field),
                [c for c in side.columns if fits(field, c)],
            )
            for field in FIELDS[present.kind][name]
        ]
        for name, side in sides.items()
    }
    limits = present.limits
    context = {
        "match": opened.match,
        "kind": present.kind,
        "longest_title": LONGEST_TITLE,
        "fields": [(name, side.title, fields[name]) for name, side in sides.items()],
        "pairs": [
            ("keys", _("Rows belong together where these are the same"), lines(present.keys)),
            ("compare", _("Then compare"), lines(present.compare)),
        ],
        "amount": [text(limits.amount.amount), text(limits.amount.percent)],
        "quantity": [text(limits.quantity.amount), text(limits.quantity.percent)],
        "cash_discount": text(limits.cash_discount),
        "days": text(limits.days),
    }
    return render(request, "matching/rule.html", context)
