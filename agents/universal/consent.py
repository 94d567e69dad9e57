"""Asks the user before a tool changes anything, and reads the reply.

The question ends the answer, and the next message settles it. So no run waits, and any client can reply.
"""

import json

from django.utils.translation import gettext as _

from agents.markdown import blocks, fenced
from agents.models import Loop, Message
from jobs.models import Run
from parsing.values.text_search import words_of

_YES = {"yes", "y", "ja", "j", "ok", "okay"}
_NO = {"no", "n", "nein"}
_POLITE = {"please", "bitte", "thanks", "danke"}


def question_for(loop: Loop) -> str:
    """Built by code from the call's arguments, so the user approves what will really be done."""
    call = loop.pending[0]
    arguments = json.dumps(json.loads(call["arguments"] or "{}"), ensure_ascii=False, indent=2)
    return blocks(
        _("I would like to use the tool `%(tool)s`, which changes data:") % {"tool": call["name"]},
        fenced(arguments, "json"),
        _("May I? Answer yes or no."),
    )


def verdict_in(request: str) -> bool | None:
    """None for anything but a plain yes or no: "yes, but…" is a new request."""
    words = set(words_of(request)) - _POLITE
    if words and "?" not in request and (words <= _YES or words <= _NO):
        return words <= _YES
    return None


def asking_loop(run: Run) -> Loop | None:
    """The loop of an answer that ended with the question."""
    asking = Loop.objects.filter(run=run, run__state=Run.State.DONE, outcome=Loop.Outcome.NEEDS_CONSENT)
    return asking.first()


def open_question(earlier: list[Message]) -> Loop | None:
    """Only the last answer's question is open, and only while that answer may still be sent to a model."""
    return asking_loop(earlier[-1].run) if earlier and earlier[-1].answer else None
