"""Who reviews, who may open a review, and what its reviewers may see of the run's attachments."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from agents.models import Message
from knowledge.models import Document, Folder, SeenDocument
from knowledge.provenance import UNCHECKED_DELETION, blocking_documents
from knowledge.scope import Scope, not_available
from tenants.errors import Forbidden
from tenants.models import Group, Member
from workflows.models import Item
from workflows.review.models import Review


def _theirs_to_review(member: Member) -> Q:
    groups = Group.objects.filter(auth_group__user=member.user_id)
    return Q(by_group=False, run__member=member) | Q(group__in=groups, run__isnull=False)


def assigned_to(member: Member) -> QuerySet[Review]:
    """Whether or not they may read the documents."""
    return Review.objects.filter(_theirs_to_review(member))


def involving(member: Member) -> QuerySet[Review]:
    return Review.objects.filter(_theirs_to_review(member) | Q(run__member=member))


def is_reviewer(member: Member, review: Review) -> bool:
    return assigned_to(member).filter(pk=review.pk).exists()


def is_starter(member: Member, review: Review) -> bool:
    return review.run is not None and review.run.member_id == member.pk


def attachments(review: Review) -> QuerySet[Document]:
    """The files of the run's message, and those of the thread's earlier ones that the run has read."""
    message = Message.objects.filter(run=review.run_id).select_related("thread__attachments").first()
    if message is None or message.thread.attachments is None:
        return Document.objects.none()
    seen = SeenDocument.objects.filter(run=message.run_id).values("document")
    own = Scope.for_system(message.thread.attachments).documents()
    return own.filter(Q(pk__in=message.attached) | Q(pk__in=seen))


def readable_through(member: Member, reviews: QuerySet[Review]) -> QuerySet[Review]:
    """Those that the member started, or whose existing documents they may all read, attachments aside."""
    scope = Scope.for_member(member)
    of_the_run = Q(run=OuterRef("run")) | Q(run__parent=OuterRef("run"))
    attached = Document.objects.filter(
        pk=OuterRef("document"), collection__thread__messages__run=OuterRef(OuterRef("run"))
    )
    closed = blocking_documents(scope).filter(of_the_run).exclude(Exists(attached))
    # A folder's name is an item's label, even if none of its documents was read.
    locked = Folder.objects.filter(pk=OuterRef("folder_id")).exclude(pk__in=scope.folders())
    hidden = Item.objects.filter(Exists(locked), run=OuterRef("run"), folder_id__isnull=False)
    return reviews.filter(Q(run__member=member) | (~Exists(closed) & ~Exists(hidden)))


def inbox(member: Member) -> QuerySet[Review]:
    return readable_through(member, assigned_to(member).filter(state=Review.State.OPEN))


def openable(member: Member) -> QuerySet[Review]:
    return readable_through(member, involving(member))


def open_review(member: Member, review_id: UUID | str) -> Review:
    if review := openable(member).select_related("run", "group").filter(pk=review_id).first():
        return review
    raise not_available(review_id)


def require_reviewer(member: Member, review: Review) -> None:
    if not is_reviewer(member, review):
        raise Forbidden(_("Only a reviewer can do this."))


def anyone_may_review(review: Review) -> bool:
    if not review.by_group:
        return True
    if review.group is None:
        return False
    members = Member.objects.active().filter(tenant=review.tenant_id, user__groups=review.group.auth_group_id)
    return any(inbox(member).filter(pk=review.pk).exists() for member in members)


def why_nobody_may(review: Review) -> str:
    """For the starter. Computed each time, since permissions and groups change while a review waits."""
    if review.state != Review.State.OPEN or anyone_may_review(review):
        return ""
    if review.group is None:
        return _("The group of reviewers no longer exists. End this run, and tell an admin.")
    if review.run and UNCHECKED_DELETION in review.run.input:
        return _(
            "A document that this run used was deleted, so no reviewer can open it. End it and start again."
        )
    message = _(
        "Nobody in the group “%(group)s” may read all sources of this run, so nobody can review it. "
        "Have the documents shared with one of them, or end the run."
    )
    return message % {"group": review.group.name}


def shared_attachment(member: Member, document_id: int) -> Document | None:
    """For the viewer. No grant is made, so the files stay out of the reviewer's searches and agents."""
    its_thread = Document.objects.filter(pk=document_id).values("collection")
    reviews = assigned_to(member).filter(run__message__thread__attachments__in=its_thread)
    for review in readable_through(member, reviews):
        if (
            found := attachments(review)
            .select_related("content", "collection")
            .filter(pk=document_id)
            .first()
        ):
            return found
    return None
