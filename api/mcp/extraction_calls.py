"""Maps an `extract_table` call to a new answer, or to an earlier one if the call is a retry."""

import hashlib
import re
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agents.api.own_answers import UUID_PATTERN
from agents.document_tools.access import document_collection_named
from agents.models import Profile, Thread
from agents.profiles import collection_ids, usable_profiles
from agents.run_data import Narrowing
from agents.threads import ask, start_thread
from api.mcp.callers import scope_for
from api.models import Exchange
from api.threads import named_thread
from api.timing import RETRY_WINDOW
from extraction.blueprint import BLUEPRINT
from extraction.planning.commands import command_in
from knowledge.models import Collection
from tables.agent_tool import TableRequest
from tenants.errors import Refusal
from tenants.models import Member


class TableCall(TableRequest):
    collection: str = Field(description="The collection's technical name.")
    profile: str = Field("", max_length=200, description="An extraction profile's technical name.")
    thread_id: str = Field(
        "", max_length=200, description="From an earlier reply, to continue or change its table."
    )
    offset: int = Field(0, ge=0, description="The last reply's next_offset, together with its thread_id.")

    @field_validator("columns", mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        """As on the command line: "A,B,C"."""
        is_plain = isinstance(given, str) and not given.lstrip().startswith("[")
        return [name for name in given.split(",") if name.strip()] if is_plain else given


@transaction.atomic
def begin_table(*, member: Member, wanted: TableCall) -> Exchange:
    collection = document_collection_named(scope_for(member), wanted.collection)
    # A repeated call may overtake the first one, in another process.
    Member.objects.select_for_update(no_key=True).get(pk=member.pk)
    profile = _profile(member, collection, wanted)
    thread = named_thread(member, profile, wanted.thread_id) if wanted.thread_id else None
    narrowing: Narrowing = {"collections": [collection.pk]}
    own = Exchange.objects.filter(
        message__thread__member=member,
        message__thread__profile=profile,
        message__run__input__narrowing=narrowing,
    )
    own = own.select_related("message__run").order_by("pk")
    fingerprint = hashlib.blake2b(wanted.model_dump_json().encode(), digest_size=16).hexdigest()
    last = own.filter(message__thread=thread).last() if thread else None
    command = command_in(wanted.request)
    # "Read all contracts in full" looks like a command, and may be a first request.
    if last is None and (wanted.offset or (command and not command.name)):
        raise Refusal(_("There is no table to continue. Pass the thread_id and collection of its reply."))
    goes_on = command is not None and command.action == "continue"
    if last and (wanted.offset or (_missed(last) and (goes_on or last.fingerprint == fingerprint))):
        return last
    if not thread and (repeated := _repeated(own.filter(fingerprint=fingerprint))):
        return repeated
    asked = ask(
        thread=thread or start_thread(member=member, profile=profile),
        # The reference keeps the table in its collection when the thread goes on in the chat.
        text=wanted.request if command else f"{wanted.request} #{collection.name}",
        options={"columns": wanted.columns},
        narrowing=narrowing,
    )
    return Exchange.objects.create(message=asked, follows=last, fingerprint=fingerprint)


def viewer_notice(member: Member) -> str:
    """For before a call: the extraction profiles whose threads admins can read, or nothing."""
    viewed = usable_profiles(member).filter(blueprint=BLUEPRINT, settings__conversation_viewer=True)
    message = _(
        "With these profiles, the tenant's admins can read the requests to extract_table and their answers, "
        "if they may read the documents used: %(names)s."
    )
    return message % {"names": ", ".join(profile.slug for profile in viewed)} if viewed else ""


def _missed(exchange: Exchange) -> bool:
    return exchange.delivery != Exchange.Delivery.DELIVERED


def _repeated(same: QuerySet[Exchange]) -> Exchange | None:
    """A client that gave up waiting has no thread_id yet, and can only send its call again."""
    latest = same.last()
    if latest is None or not _missed(latest):
        return None
    ended_at = latest.message.run.ended_at
    return latest if ended_at is None or ended_at > timezone.now() - RETRY_WINDOW else None


def _profile(member: Member, collection: Collection, wanted: TableCall) -> Profile:
    """The named one, else the thread's, else the oldest that sees the most of the collection."""
    profiles = usable_profiles(member).filter(blueprint=BLUEPRINT).order_by("pk")
    able = [profile for profile in profiles if collection_ids(profile).filter(pk=collection.pk).exists()]
    if not able:
        message = _(
            "You have no extraction profile that includes “%(name)s”. Ask an admin to add one from the "
            "template “Document tables”."
        )
        raise Refusal(message % {"name": collection.name})
    if wanted.profile:
        if named := [profile for profile in able if profile.slug == wanted.profile]:
            return named[0]
        message = _("The profile “%(name)s” cannot make this table. Choose from: %(names)s.")
        raise Refusal(message % {"name": wanted.profile, "names": ", ".join(each.slug for each in able)})
    if re.fullmatch(UUID_PATTERN, wanted.thread_id):
        thread = Thread.objects.filter(member=member, pk=wanted.thread_id, profile__in=able).first()
        if thread and thread.profile:
            return thread.profile
    return min(able, key=lambda profile: bool(profile.settings.get("path_filter")))
