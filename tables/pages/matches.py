"""A match's page: its result, both sources side by side, decisions and downloads."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from knowledge.form_input import go_to, number_in, text_in
from knowledge.scope import not_available
from knowledge.viewer.html import render_viewer
from parsing.values.text_search import fold
from tables.matching import actions, labels
from tables.matching.access import OpenMatch, open_match
from tables.matching.exports import FORMS, download_of
from tables.matching.models import MatchDecision
from tables.matching.result import PLACES, Pairing, Place, Result
from tables.matching.rules import SIDES, SideName, rule_in_words
from tables.results.labels import value_text
from tables.results.locales import Formats
from tables.results.models import Role
from tables.results.sheets import formats_for
from tenants.errors import Conflict, NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

PAGE = 50
_VIEWS: dict[str, tuple[Place, ...]] = {
    "differs": ("differs",),
    "suggested": ("suggested",),
    "alone": ("left_only", "right_only"),
    "matched": ("matched",),
}


def _pairing_named(result: Result, name: str) -> Pairing | None:
    key = name.partition(".")[0]
    for pairing in result.pairings:
        if (pairing.left or pairing.right)[0].key == key and pairing.name == name:
            return pairing
    return None


def _stamp(result: Result) -> str:
    state = (result.match.revision, [side.version for side in result.sides.values()], result.pending)
    return str(crc32(repr(state).encode()))


def _found(result: Result, pairings: list[Pairing], words: list[str], formats: Formats) -> list[Pairing]:
    texts, found = result.texts(formats), []
    for pairing in pairings:
        for side in SIDES:
            for item in pairing.items(side):
                if item not in texts:
                    row = labels.shown_row(result, side, item, formats)
                    texts[item] = fold(f"{row} {row.path}")
        text = " ".join([texts[item] for item in pairing.left + pairing.right])
        if all(map(text.__contains__, words)):
            found.append(pairing)
    return found


def _splits(result: Result, formats: Formats) -> list[tuple[MatchDecision, str]]:
    """The latest ones, each with its rows in words."""
    splits = [(stored, keys) for stored, keys in result.decisions if not keys.together][-PAGE:]

    def words(side: SideName, keys: frozenset[str]) -> str:
        items = result.items(side)
        present = [items[key] for key in sorted(keys) if key in items][:3]
        return "; ".join(str(labels.shown_row(result, side, item, formats)) for item in present)

    return [(stored, f"{words('left', keys.left)} ≠ {words('right', keys.right)}") for stored, keys in splits]


def _context(opened: OpenMatch, data: QueryDict, formats: Formats) -> dict[str, Any]:
    match = opened.match
    result = Result(match, opened.scope)
    context: dict[str, Any] = {
        "match": match,
        "opened": opened,
        "sides": result.sides,
        "stamp": _stamp(result),
    }
    context |= {"rule": rule_in_words(result.rule, formats), "pending": result.pending}
    try:
        pairings = result.pairings
    except NotAvailable:
        raise
    except Refusal as refusal:
        return context | {"fault": str(refusal)}
    show, query = text_in(data, "show"), text_in(data, "q")[:200]
    show = show if show in _VIEWS else ""
    pairings = [each for each in pairings if each.place in _VIEWS[show]] if show else pairings
    if words := fold(query).split():
        pairings = _found(result, pairings, words, formats)
    page = Paginator(pairings, PAGE).get_page(number_in(data, "page") or 1)
    picked = {side: set(data.getlist(side)) for side in SIDES}
    on_page = set(map(id, page))
    # What is ticked stays in view, so that rows of different pages can be matched.
    kept = [
        each
        for each in (result.pairings if any(picked.values()) else ())
        if id(each) not in on_page and any(i.key in picked[s] for s in SIDES for i in each.items(s))
    ]
    tabs = [("", _("All"), len(result.pairings))]
    tabs += [(name, str(PLACES[own[0]]), sum(result.counts[p] for p in own)) for name, own in _VIEWS.items()]
    return context | {
        "tabs": tabs,
        "show": show,
        "query": query,
        "page": page,
        "picked": picked,
        "pairings": [labels.shown_pairing(result, each, formats) for each in [*kept[:PAGE], *page]],
        "splits": _splits(result, formats),
        "account": labels.account_grid(result, formats),
        "remarks": result.remarks(),
        "scope_note": labels.scope_note(),
    }


@never_cache
@require_GET
@member_view
def page(request: MemberRequest, match_id: int) -> HttpResponse:
    """With `seen`, the stamp that the page has, it says nothing unless something has changed."""
    opened = open_match(request.member, match_id)
    if "seen" in request.GET and request.GET["seen"] == _stamp(Result(opened.match, opened.scope)):
        return HttpResponse(status=204)
    template = "matching/result.html" if "HX-Request" in request.headers else "matching/match.html"
    return render(request, template, _context(opened, request.GET, formats_for(request)))


@require_POST
@member_view
def decide(request: MemberRequest, match_id: int) -> HttpResponse:
    opened, data = open_match(request.member, match_id, needs=Role.REVIEWER), request.POST.copy()
    if "undo" in data:
        actions.undo_decision(actor=request.member, match_id=match_id, decision_id=number_in(data, "undo"))
    else:
        if name := text_in(data, "accept") or text_in(data, "split"):
            if not (pairing := _pairing_named(Result(opened.match, opened.scope), name)):
                raise Conflict(_("These rows have changed. Load the match again."))
            left, right = ([item.key for item in pairing.items(side)] for side in SIDES)
        else:
            left, right = (data.pop(side, []) for side in SIDES)
        actions.decide(
            actor=request.member, match_id=match_id, left=left, right=right, together="split" not in data
        )
    context = _context(open_match(request.member, match_id), data, formats_for(request))
    return render(request, "matching/result.html", context)


@dataclass(frozen=True)
class _Source:
    side: SideName
    title: str
    # All rows of the group on this side, and the key of the one that is open.
    rows: list[labels.ShownRow]
    key: str = ""
    values: tuple[tuple[str, str], ...] = ()
    viewer: str = ""


def _source(
    opened: OpenMatch, result: Result, name: SideName, rows: list[labels.ShownRow], key: str, formats: Formats
) -> _Source:
    side, keys = result.sides[name], [row.key for row in rows]
    key = key if key in keys else next(iter(keys), "")
    for row in side.rows([result.lines[name][key]]) if key else ():
        own = [column for column in side.columns if side.whole_documents or not column.per_document]
        first = result.rule.columns(name).get("amount")
        spans = [span for c in sorted(own, key=lambda c: c.name != first) for span in row.original(c).spans]
        values = ((column.name, value_text(row.cell(column), column, formats)) for column in side.columns)
        viewer = render_viewer(opened.scope.document(row.document.document_id), spans)
        return _Source(name, side.title, rows, key, tuple(each for each in values if each[1]), viewer)
    return _Source(name, side.title, rows)


@never_cache
@require_GET
@member_view
def sources(request: MemberRequest, match_id: int) -> HttpResponse:
    opened, formats = open_match(request.member, match_id), formats_for(request)
    result = Result(opened.match, opened.scope)
    if not (pairing := _pairing_named(result, text_in(request.GET, "of"))):
        raise not_available(text_in(request.GET, "of"))
    shown = labels.shown_pairing(result, pairing, formats)
    both = [
        _source(opened, result, s, getattr(shown, s), text_in(request.GET, f"open-{s}"), formats)
        for s in SIDES
    ]
    return render(request, "matching/sources.html", {"match": opened.match, "shown": shown, "sources": both})


@require_GET
@member_view
def download(request: MemberRequest, match_id: int, form: str) -> HttpResponseBase:
    if form not in FORMS:
        raise not_available(form)
    return download_of(open_match(request.member, match_id), form, formats_for(request))


@require_POST
@member_view
def delete(request: MemberRequest, match_id: int) -> HttpResponse:
    actions.delete_match(actor=request.member, match_id=match_id)
    return go_to(request, reverse("tables:list"))
