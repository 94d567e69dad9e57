"""Finds the thread that a client names in its request."""

import json
import re
from uuid import UUID, uuid5

from agents.api.own_answers import UUID_PATTERN
from agents.models import Profile, Thread
from tenants.models import Member

_THREADS = UUID("0b0e6f0c-6f5d-4f0a-9a55-3c1d6d1f7a42")


def named_thread(member: Member, profile: Profile, name: str) -> Thread:
    """A thread's own id leads to it. Any other name leads to a thread that only this member can reach."""
    threads = Thread.objects.filter(member=member, profile=profile)
    if re.fullmatch(UUID_PATTERN, name) and (thread := threads.filter(pk=name).first()):
        return thread
    key = uuid5(_THREADS, json.dumps([member.pk, profile.pk, name]))
    return Thread.objects.get_or_create(pk=key, member=member, profile=profile)[0]
