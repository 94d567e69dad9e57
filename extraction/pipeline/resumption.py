"""Resumes a failed extraction with the message that its member could also have typed."""

from django.utils import translation
from django.utils.translation import gettext as _

from agents.models import Message
from agents.run_data import AnswerData
from agents.threads import ask
from extraction.facts import facts_of
from extraction.models import Answer


def resume(message: Message) -> Message:
    run = message.run
    answer = Answer.objects.filter(run=run, extraction__isnull=False).first()
    if answer is None:
        # It failed before it had a plan, so nothing has been read.
        return ask(
            thread=message.thread, text=message.request, options=AnswerData.of(run).options.model_dump()
        )
    with translation.override(run.language):
        text = _("Run everything in the background") if facts_of(answer).everything else _("continue")
    return ask(thread=message.thread, text=text)
