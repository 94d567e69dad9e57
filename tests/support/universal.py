"""Asks a profile of the Universal Agent as a member would."""

import itertools

from agents.profiles import add_profile
from agents.threads import start_thread
from agents.universal.presentation import as_markdown, render_result
from tests.support.asking import Chat

_numbers = itertools.count(1)


def agent_chat(member, *collections, template="all-tools", **settings):
    """A new thread with a new profile over these collections, or over all."""
    choice = {"collections": collections} if collections else {"all_collections": True}
    slug = f"agent-{next(_numbers)}"
    profile = add_profile(actor=None, slug=slug, template=template, settings=settings, **choice)
    return Chat(start_thread(member=member, profile=profile))


def tool_replies(request):
    return [message["content"].strip() for message in request.messages if message["role"] == "tool"]


def html_of(answered):
    assert answered.run.ended
    return render_result(answered.message, answered.scope)


def appendix_of(answered):
    assert answered.run.ended
    return as_markdown(answered.message, answered.scope)
