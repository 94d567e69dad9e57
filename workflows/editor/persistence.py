"""Saves a workflow's definition without overwriting another admin's, and tries a draft."""

import hashlib
from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from agents.models import Profile, Thread
from agents.profiles import change_profile
from agents.threads import ask, start_thread
from knowledge.documents import Opener
from tenants.audit import audit
from tenants.errors import Conflict, no_such_entry
from tenants.models import Member
from tenants.roles import require_admin
from workflows.definition import Definition
from workflows.settings import BLUEPRINT, definition_of
from workflows.validation import check


def workflow_profile(**lookup: object) -> Profile:
    if profile := Profile.objects.filter(blueprint=BLUEPRINT, **lookup).first():
        return profile
    raise no_such_entry()


def revision_of(definition: Definition) -> str:
    """A hash of the content, so that changes made through the API or a command are detected too."""
    return hashlib.sha256(definition.model_dump_json().encode()).hexdigest()[:20]


@transaction.atomic
def save_workflow(*, actor: Member, profile: Profile, definition: Definition, revision: str) -> None:
    """`revision` is that of the definition which the actor began with."""
    require_admin(actor)
    profile.refresh_from_db(from_queryset=Profile.objects.select_for_update(no_key=True))
    if revision_of(definition_of(profile)) not in (revision, revision_of(definition)):
        raise Conflict(
            _("Somebody else has changed these steps meanwhile, so nothing was saved. Look at their version.")
        )
    change_profile(actor=actor, profile=profile, settings={"definition": definition.model_dump(mode="json")})


@transaction.atomic
def try_workflow(
    *, actor: Member, profile: Profile, definition: Definition, text: str, files: Iterable[tuple[str, Opener]]
) -> Thread:
    """Run a draft in a new thread of the actor's, with their rights. The profile stays as it is."""
    require_admin(actor)
    check(definition).raise_errors()
    thread = start_thread(member=actor, profile=profile)
    ask(thread=thread, text=text, files=files, settings={"definition": definition.model_dump(mode="json")})
    audit(actor, "workflow.tried", profile=profile.slug)
    return thread
