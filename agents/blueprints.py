"""Blueprints: the kinds of agent that upper apps register, and which of them a tenant has."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from django.db import transaction
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise
from pydantic import BaseModel, ConfigDict, Field

from agents.models import EnabledBlueprint, Message
from jobs.models import Run
from jobs.runs import fail_runs
from knowledge.scope import Scope
from tenants.audit import audit_platform
from tenants.errors import NotAvailable
from tenants.isolation import in_tenant
from tenants.models import Tenant, User
from tenants.roles import require_sysadmin

LONGEST_PATH_FILTER = 500


@dataclass(frozen=True)
class FormHints:
    """Form hints for a setting: `Annotated[int, Shown(…)]`."""

    label: StrOrPromise
    help: StrOrPromise = ""
    group: str = "documents"
    # "endpoint": the value is the id of a model endpoint.
    # "tools": names from the tool library, or None for all that only read.
    # "own": not on the profile's form, because the blueprint has a page for it.
    kind: Literal["", "endpoint", "tools", "own"] = ""
    # The one of `tenants.ceilings.CEILINGS` that limits the value.
    ceiling: str = ""
    # What the values of a `Literal` are called.
    labels: tuple[tuple[Any, StrOrPromise], ...] = ()


class ProfileSettings(BaseModel):
    """What every blueprint lets a profile set. A blueprint adds its own fields."""

    model_config = ConfigDict(extra="forbid")

    instructions: Annotated[
        str,
        FormHints(gettext_lazy("Instructions"), gettext_lazy("They follow the built-in ones."), "models"),
    ] = Field("", max_length=20_000)
    path_filter: Annotated[
        str,
        FormHints(
            gettext_lazy("Path filter"),
            gettext_lazy("A pattern such as invoices/2025/** that the agent can never leave."),
            "knowledge",
        ),
    ] = Field("", max_length=LONGEST_PATH_FILTER)
    concurrent_calls: Annotated[
        int,
        FormHints(
            gettext_lazy("Concurrent model calls"),
            gettext_lazy("For all answers of this profile together."),
            "models",
            ceiling="max_concurrent_calls",
        ),
    ] = Field(4, ge=1, le=256)
    max_decisions: Annotated[int, FormHints(gettext_lazy("Most decisions"), group="tools")] = Field(
        10, ge=1, le=100
    )
    max_tool_calls: Annotated[int, FormHints(gettext_lazy("Most tool calls"), group="tools")] = Field(
        20, ge=1, le=500
    )
    conversation_viewer: Annotated[
        bool,
        FormHints(
            gettext_lazy("Conversation viewer"),
            gettext_lazy(
                "Tenant admins can read the messages sent from now on, if they may read the documents used. "
                "The chat says so, and each visit is audited."
            ),
            "oversight",
        ),
    ] = False

    @property
    def slots(self) -> int:
        """How many model calls the profile's runs may make at once."""
        return self.concurrent_calls

    @property
    def sends_text_out(self) -> bool:
        """Whether the profile itself names a model or an external service, whatever the tenant has set."""
        return any(
            getattr(self, name) is not None
            for name, info in type(self).model_fields.items()
            if any(isinstance(mark, FormHints) and mark.kind == "endpoint" for mark in info.metadata)
        )

    @property
    def expects_files(self) -> bool:
        """Whether a message should come with attachments."""
        return False

    def require_valid(self, given: set[str]) -> None:
        """Validation beyond the types, run when a profile is saved with the `given` settings."""

    def require_runnable(self) -> None:
        """Refuse a message that could not be answered in the current tenant, before any run starts."""


@dataclass(frozen=True)
class Template:
    """Prefills a new profile, which then no longer depends on it."""

    name: str
    title: StrOrPromise
    # A function, since its prompts are in the language of the admin who will read and change them.
    settings: Callable[[], dict[str, Any]] = dict


def in_own_language(prompt_name: str) -> str:
    """Loads a template's prompt in the active language."""
    return f"{prompt_name}.de" if get_language() == "de" else prompt_name


@dataclass(frozen=True)
class Appendix:
    """Extra content below an answer's text, for API clients. See `agents.markdown`."""

    markdown: str = ""
    # Joins the `auslese` object of the reply.
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Waiting:
    """A run waits for a person: one plain sentence on what for, and the page where it is done."""

    text: str
    url: str


@dataclass(frozen=True)
class Blueprint:
    name: str
    title: StrOrPromise
    description: StrOrPromise
    settings: type[ProfileSettings]
    templates: tuple[Template, ...]
    # The kind of run that answers a message; see `agents.answer_runs`.
    run_kind: str
    examples: tuple[StrOrPromise, ...] = ()
    for_new_tenants: bool = True
    # One of its profiles is preselected for a user who has not asked anything yet.
    shown_first: bool = False
    # What a new thread's page says that the agent does while no model is set. Empty: it needs one.
    without_model: StrOrPromise = ""
    # If not, the OpenAI-compatible API answers a mere greeting itself, and starts no run.
    small_talk: bool = True
    # An admin page for settings that a form cannot hold: its route's name, and the label of links to it.
    editor: tuple[str, StrOrPromise] | None = None
    # The HTML of what an answer has beside its prose, such as a table, as the scope's member may see it now.
    render_result: Callable[[Message, Scope], str] | None = None
    # The same for the OpenAI-compatible API, which puts it below the prose once the run has ended or waits.
    as_markdown: Callable[[Message, Scope], Appendix] | None = None
    # Asked while the run is `waiting`. Unless it returns None, the API's reply ends with that.
    waits_for_person: Callable[[Message, Scope], Waiting | None] | None = None
    # The documents that an ended answer's prose cites or quotes. See `knowledge.provenance`.
    basis: Callable[[Message], set[int]] | None = None
    # For text joined from several parts: what remains once some of its source documents are lost.
    remaining_prose: Callable[[Message, Scope], str] | None = None
    # Resumes a failed answer without repeating finished work. See `agents.resumption`.
    resume: Callable[[Message], Message] | None = None


blueprints: dict[str, Blueprint] = {}


def register(blueprint: Blueprint) -> Blueprint:
    blueprints[blueprint.name] = blueprint
    return blueprint


def blueprint_named(name: str) -> Blueprint:
    if name not in blueprints:
        message = _("There is no blueprint “%(name)s”. Choose from: %(names)s.")
        raise NotAvailable(message % {"name": name, "names": ", ".join(blueprints)})
    return blueprints[name]


def blueprint_of_run(run_kind: str) -> Blueprint | None:
    return next((blueprint for blueprint in blueprints.values() if blueprint.run_kind == run_kind), None)


def template_named(name: str) -> tuple[Blueprint, Template]:
    known = {t.name: (blueprint, t) for blueprint in blueprints.values() for t in blueprint.templates}
    if name not in known:
        message = _("There is no template “%(name)s”. Choose from: %(names)s.")
        raise NotAvailable(message % {"name": name, "names": ", ".join(known)})
    return known[name]


def require_enabled(name: str) -> Blueprint:
    blueprint = blueprint_named(name)
    if not EnabledBlueprint.objects.filter(name=name).exists():
        raise NotAvailable(_not_enabled(blueprint))
    return blueprint


def _not_enabled(blueprint: Blueprint) -> str:
    message = _("The blueprint “%(name)s” is not enabled for this tenant. A sysadmin can enable it.")
    return message % {"name": blueprint.title}


def enabled_blueprints() -> list[Blueprint]:
    names = set(EnabledBlueprint.objects.values_list("name", flat=True))
    return [blueprint for blueprint in blueprints.values() if blueprint.name in names]


@transaction.atomic
def enable_blueprint(*, actor: User | None, name: str) -> None:
    """In the current tenant."""
    require_sysadmin(actor)
    row, created = EnabledBlueprint.objects.get_or_create(name=blueprint_named(name).name)
    if created:
        audit_platform(actor, row.tenant, "blueprint.enabled", blueprint=name)


@transaction.atomic
def withdraw_blueprint(*, actor: User | None, name: str) -> None:
    """Its running answers end with a notice. Profiles, threads and results stay."""
    require_sysadmin(actor)
    blueprint = blueprint_named(name)
    if row := EnabledBlueprint.objects.filter(name=name).first():
        audit_platform(actor, row.tenant, "blueprint.withdrawn", blueprint=name)
        row.delete()
        fail_runs(Run.objects.filter(kind=blueprint.run_kind), lambda: _not_enabled(blueprint))


@transaction.atomic
def set_blueprints(*, actor: User, tenant: Tenant, names: Collection[str]) -> None:
    """Enable these for the tenant, and withdraw all others."""
    with in_tenant(tenant.pk):
        for name in names:
            enable_blueprint(actor=actor, name=name)
        for name in blueprints.keys() - set(names):
            withdraw_blueprint(actor=actor, name=name)


def enable_defaults(tenant: Tenant) -> None:
    for blueprint in blueprints.values():
        if blueprint.for_new_tenants:
            enable_blueprint(actor=None, name=blueprint.name)
