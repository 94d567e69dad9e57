"""What members think of their answers."""

from django.db import models

from agents.models import Message
from tenants.models import TenantModel


class Rating(TenantModel):
    """It is the thread's member's, and goes with the thread."""

    LONGEST_COMMENT = 2000

    class Thumb(models.TextChoices):
        UP = "up"
        DOWN = "down"

    message = models.OneToOneField(Message, models.CASCADE, related_name="rating")
    thumb = models.CharField(max_length=4, choices=Thumb)
    comment = models.TextField(blank=True)
    # Admins may read the thread up to this answer.
    handed_in = models.BooleanField(default=False)
