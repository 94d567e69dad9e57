"""Resumes an answer that has failed, for instance because its model was down."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from agents.blueprints import blueprint_of_run
from agents.models import Message, Thread
from agents.threads import own_message
from jobs.models import Run
from tenants.errors import Refusal
from tenants.models import Member


def is_resumable(run: Run) -> bool:
    blueprint = blueprint_of_run(run.kind)
    return bool(run.state == Run.State.FAILED and not run.parent_id and blueprint and blueprint.resume)


@transaction.atomic
def resume(*, member: Member, run_id: UUID | str) -> Message:
    """Returns the message that continues the work: the same one, or a new one in its thread."""
    # Locked, so that a double click resumes only once.
    thread = Thread.objects.select_for_update(no_key=True).get(pk=own_message(member, run_id).thread_id)
    message = own_message(member, run_id)
    if message.run.state != Run.State.FAILED:
        raise Refusal(_("Only an answer that has failed can be resumed."))
    if not is_resumable(message.run):
        raise Refusal(_("This kind of answer cannot be resumed. Ask again."))
    if thread.messages.filter(pk__gt=message.pk).exists():
        raise Refusal(_("Only the latest answer of a thread can be resumed. Ask again."))
    blueprint = blueprint_of_run(message.run.kind)
    assert blueprint is not None
    assert blueprint.resume is not None
    return own_message(member, blueprint.resume(message).run_id)
