"""A member rates an answer or hands it in, and an admin counts the ratings of each profile."""

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from agents.models import Message, Profile
from chat.models import Rating
from knowledge.scope import not_available
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member
from tenants.roles import require_admin
from tenants.storable import storable


def rating_of(message: Message) -> Rating | None:
    return Rating.objects.filter(message=message.pk).first() if message.pk else None


def _locked_rating(actor: Member, message: Message) -> Rating:
    own = Message.objects.filter(pk=message.pk, thread__member=actor)
    if not own.select_for_update(no_key=True, of=["self"]).values_list("pk"):
        raise not_available(message.run_id)
    return rating_of(message) or Rating(message=message)


def _set_handed_in(actor: Member, rating: Rating, handed_in: bool) -> None:
    if handed_in != rating.handed_in:
        rating.handed_in = handed_in
        action = "conversation.handed_in" if handed_in else "conversation.taken_back"
        audit(actor, action, thread=str(rating.message.thread_id))


@transaction.atomic
def rate(
    *, actor: Member, message: Message, thumb: str, comment: str | None = None, handed_in: bool | None = None
) -> Rating:
    """What is not given stays as it is."""
    rating = _locked_rating(actor, message)
    if not message.run.ended:
        raise Refusal(_("The answer is still running. Rate it when it has ended."))
    if thumb not in Rating.Thumb.values:
        raise Refusal(_("Choose the thumb up or the thumb down."))
    rating.thumb = thumb
    if comment is not None:
        rating.comment = storable(comment).replace("\r\n", "\n").strip()
    if len(rating.comment) > Rating.LONGEST_COMMENT:
        reason = _("A comment may have at most %(limit)s characters.")
        raise Refusal(reason % {"limit": Rating.LONGEST_COMMENT})
    if handed_in is not None:
        _set_handed_in(actor, rating, handed_in)
    rating.save()
    return rating


@transaction.atomic
def remove_rating(*, actor: Member, message: Message) -> None:
    """With its comment. It also takes back what was handed in."""
    rating = _locked_rating(actor, message)
    if rating.pk:
        _set_handed_in(actor, rating, False)
        rating.delete()


def ratings_by_profile(actor: Member) -> QuerySet[Profile]:
    """Each with the counts `answers`, `up`, `down` and `handed_in`."""
    require_admin(actor)
    rating = "threads__messages__rating"
    return Profile.objects.annotate(
        answers=Count("threads__messages"),
        up=Count(rating, filter=Q(threads__messages__rating__thumb=Rating.Thumb.UP)),
        down=Count(rating, filter=Q(threads__messages__rating__thumb=Rating.Thumb.DOWN)),
        handed_in=Count("threads", filter=Q(threads__messages__rating__handed_in=True), distinct=True),
    ).order_by("name", "pk")
