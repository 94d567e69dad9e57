"""What is needed to recognise a repeated request or reply. It holds digests, and no text."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.models import Message
from tenants.models import TenantModel


class Exchange(TenantModel):
    """A message that came through the OpenAI-compatible API or MCP, and whether its reply was delivered."""

    class Delivery(models.TextChoices):
        OPEN = "open"
        ABANDONED = "abandoned"
        DELIVERED = "delivered"

    message = models.OneToOneField(Message, models.CASCADE, related_name="exchange")
    # The preceding exchange as the client saw it. After an edit, that is not the thread's previous message.
    follows = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")
    # Of the whole request, of its last message, and of that message's first words.
    fingerprint = models.CharField(max_length=32, db_index=True)
    request = models.CharField(max_length=32)
    opening = models.CharField(max_length=32, db_index=True)
    # Of the reply; empty until one has been sent.
    marks = ArrayField(models.BigIntegerField(), default=list)
    # Asking again would not give this answer again, but the next part or a second review.
    unrepeatable = models.BooleanField(default=False)
    delivery = models.CharField(max_length=10, choices=Delivery, default=Delivery.OPEN)
    # Counts the connections, so that the end of an earlier one does not abandon the present one.
    attempt = models.PositiveIntegerField(default=1)
    touched_at = models.DateTimeField(default=timezone.now)
