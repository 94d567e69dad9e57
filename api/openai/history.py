"""Finds where a client's earlier messages left off, among a member's own exchanges."""

from collections import defaultdict

from django.db.models import QuerySet
from django.db.models.functions import Left

from agents.models import Message
from api.models import Exchange
from api.openai import digests
from api.openai.request_body import ClientTurn

# How far back a known turn is sought, behind turns that another model has answered.
MOST_TURNS = 5
MOST_CANDIDATES = 200


def recognise(
    exchanges: QuerySet[Exchange], turns: list[ClientTurn]
) -> tuple[Exchange | None, list[ClientTurn]]:
    """The exchange of the last turn that is ours, and the turns after it."""
    for count in range(len(turns), max(0, len(turns) - MOST_TURNS), -1):
        if known := _exchange_of(exchanges, turns[count - 1], turns[: count - 1]):
            later = turns[count:]
            # A client may alter a reply beyond recognition, so also match on the requests.
            while later and (follower := _follower(known, later[0])):
                known, later = follower, later[1:]
            return known, later
    return None, turns


def origin_of(exchanges: QuerySet[Exchange], turn: ClientTurn) -> Exchange | None:
    """The exchange whose reply this is, in whichever thread."""
    return _exchange_of(exchanges, turn, []) if turn.reply else None


def _follower(exchange: Exchange, turn: ClientTurn) -> Exchange | None:
    return exchange.followers.filter(opening=digests.opening_of(turn.request)).last()


def _exchange_of(
    exchanges: QuerySet[Exchange], turn: ClientTurn, before: list[ClientTurn]
) -> Exchange | None:
    found = digests.marks_in(turn.reply)
    if turn.request:
        exchanges = exchanges.filter(opening=digests.opening_of(turn.request))
    else:
        exchanges = exchanges.filter(marks__overlap=digests.marks_to_keep(turn.reply))
    latest = exchanges.order_by("-pk")[:MOST_CANDIDATES]
    alike = {each: share for each in latest if (share := digests.overlap(each.marks, found)) is not None}
    context = _shared_requests(list(alike), before)
    followed = set(Exchange.objects.filter(follows__in=list(alike)).values_list("follows_id", flat=True))
    request = digests.request_of(turn)

    def fits(exchange: Exchange) -> bool:
        # A short "You are welcome" ends many conversations, so what came before must agree too.
        distinct = len(found.intersection(exchange.marks)) >= digests.SAMPLE
        return distinct or not before or context[exchange] > 0

    def rank(each: Exchange) -> tuple[float, bool, int, bool, int]:
        return alike[each], each.request == request, context[each], each.pk not in followed, each.pk

    return max(filter(fits, alike), key=rank, default=None)


def _shared_requests(candidates: list[Exchange], before: list[ClientTurn]) -> dict[Exchange, int]:
    """How many of these earlier requests each candidate's thread has."""
    wanted = {digests.opening_of(turn.request) for turn in before if turn.request}
    if not wanted:
        return dict.fromkeys(candidates, 1)
    messages = Message.objects.filter(thread__in={each.message.thread_id for each in candidates})
    openings = defaultdict(set)
    for thread, start in messages.values_list("thread_id", Left("request", 2000)):
        openings[thread].add(digests.opening_of(start))
    return {each: len(wanted & openings[each.message.thread_id]) for each in candidates}
