"""What templates need of reviews: the navigation's count, and an answer's prose."""

from django import template

from agents.prose import as_html
from tenants.models import Member
from workflows.review import access
from workflows.review.models import Review

register = template.Library()
register.filter("prose", as_html)


@register.simple_tag
def reviews_waiting(member: Member) -> int | None:
    """None in a tenant that has never had a review, which then has no link to the inbox either."""
    states = (
        Review.objects.filter(tenant=member.tenant_id).order_by().values_list("state", flat=True).distinct()
    )
    if not states:
        return None
    return access.inbox(member).count() if Review.State.OPEN in states else 0
