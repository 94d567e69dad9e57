"""Creates and changes profiles, and tells which of them a member may use."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agents.blueprints import (
    Blueprint,
    ProfileSettings,
    blueprint_named,
    blueprints,
    require_enabled,
    template_named,
)
from agents.models import EnabledBlueprint, Profile, ProfileGroup
from agents.setting_types import require_allowed, within_ceilings
from jobs.models import Run
from jobs.runs import fail_runs
from knowledge.bases import require_readable
from knowledge.models import Collection, KnowledgeBase
from knowledge.paths import clean_path
from knowledge.scope import not_available
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Group, Member
from tenants.people import check_technical_name, free_technical_name
from tenants.roles import require_admin
from tenants.storable import one_line


def checked_settings(blueprint: Blueprint, values: Mapping[str, Any]) -> ProfileSettings:
    if unknown := sorted(values.keys() - blueprint.settings.model_fields.keys()):
        message = _("There is no setting “%(name)s”. Choose from: %(names)s.")
        raise Refusal(message % {"name": unknown[0], "names": ", ".join(blueprint.settings.model_fields)})
    try:
        settings = blueprint.settings.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise Refusal("; ".join(faults)) from None
    if any(isinstance(value, str) and "\x00" in value for _name, value in settings):
        raise Refusal(_("A setting holds a character that cannot be stored."))
    clean_path(settings.path_filter)
    return settings


@transaction.atomic
def add_profile(
    *,
    actor: Member | None,
    slug: str,
    template: str = "",
    blueprint: str = "",
    name: str = "",
    settings: Mapping[str, Any] | None = None,
    **choices: Any,
) -> Profile:
    """From a template, or from a blueprint's defaults. `choices` are those of `change_profile`."""
    require_admin(actor)
    prefilled: dict[str, Any] = {}
    if template:
        of_template, chosen = template_named(template)
        blueprint, prefilled = of_template.name, chosen.settings()
    require_enabled(blueprint)
    check_technical_name(slug)
    profile, created = Profile.objects.get_or_create(
        slug=slug, defaults={"name": slug, "blueprint": blueprint, "settings": prefilled}
    )
    if not created:
        raise Refusal(_("The technical name “%(name)s” is taken.") % {"name": slug})
    _write(actor, profile, name=name or slug, settings=settings, **choices)
    audit(actor, "profile.created", profile=slug, blueprint=blueprint)
    return profile


@transaction.atomic
def change_profile(*, actor: Member | None, profile: Profile, **changes: Any) -> None:
    """Takes `name`, `settings`, `all_collections`, `collections`, `bases`, `open_to_all` and `groups`.

    What is not given stays, also within `settings`.
    """
    require_admin(actor)
    profile.refresh_from_db(from_queryset=Profile.objects.select_for_update(no_key=True))
    before = _summary(profile)
    _write(actor, profile, **changes)
    if changed := {key: value for key, value in _summary(profile).items() if before.get(key) != value}:
        audit(actor, "profile.changed", profile=profile.slug, blueprint=profile.blueprint, values=changed)
    refresh_supplied_tables()


def _write(
    actor: Member | None,
    profile: Profile,
    *,
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    all_collections: bool | None = None,
    collections: Iterable[Collection] | None = None,
    bases: Iterable[KnowledgeBase] | None = None,
    open_to_all: bool | None = None,
    groups: Iterable[Group] | None = None,
) -> None:
    checked = checked_settings(blueprint_named(profile.blueprint), {**profile.settings, **(settings or {})})
    require_allowed(checked, set(settings or ()))
    profile.settings = within_ceilings(checked).model_dump(mode="json")
    if name is not None:
        profile.name = one_line(name)
        if not 0 < len(profile.name) <= 200:
            raise Refusal(_("A name must have 1 to 200 characters."))
    profile.all_collections = profile.all_collections if all_collections is None else all_collections
    profile.open_to_all = profile.open_to_all if open_to_all is None else open_to_all
    profile.filter_outdated = False
    profile.save()
    # Check only new choices, so that another admin's are kept and do not block saving.
    if collections is not None:
        collections = set(collections)
        require_readable(actor, collections - set(profile.collections.all()))
        profile.collections.set(collections)
    if bases is not None:
        bases = set(bases)
        require_readable(actor, Collection.objects.filter(bases__in=bases - set(profile.bases.all())))
        profile.bases.set(bases)
    if groups is not None:
        profile.groups.set(groups)


def _summary(profile: Profile) -> dict[str, Any]:
    lists: dict[str, Any] = {
        "collections": profile.collections,
        "bases": profile.bases,
        "groups": profile.groups,
    }
    return {
        **profile.settings,
        **{key: getattr(profile, key) for key in ("name", "all_collections", "open_to_all")},
        **{key: sorted(row.name for row in rows.all()) for key, rows in lists.items()},
    }


def free_slug(name: str) -> str:
    return free_technical_name(name, rows=Profile.objects.all(), field="slug", otherwise="profile")


def copy_profile(*, actor: Member | None, profile: Profile, slug: str, name: str = "") -> Profile:
    return add_profile(
        actor=actor,
        slug=slug,
        name=name,
        blueprint=profile.blueprint,
        settings=profile.settings,
        all_collections=profile.all_collections,
        collections=profile.collections.all(),
        bases=profile.bases.all(),
        open_to_all=profile.open_to_all,
        groups=profile.groups.all(),
    )


@transaction.atomic
def delete_profile(*, actor: Member | None, profile: Profile) -> None:
    """Its threads can still be read."""
    require_admin(actor)
    audit(actor, "profile.deleted", profile=profile.slug)
    answers = Run.objects.filter(message__thread__profile=profile)
    fail_runs(answers, lambda: _("The profile of this thread was deleted. Start a new thread."))
    profile.delete()


def open_profiles(member: Member) -> QuerySet[Profile]:
    """The profiles that are open to the member, whether or not their blueprint is enabled.

    All are open to a tenant admin, who must be able to try them; a profile grants no document.
    """
    if member.is_admin:
        return Profile.objects.filter(tenant_id=member.tenant_id)
    of_their_groups = ProfileGroup.objects.filter(group__auth_group__user=member.user_id).values("profile_id")
    return Profile.objects.filter(Q(open_to_all=True) | Q(pk__in=of_their_groups), tenant_id=member.tenant_id)


def usable_profiles(member: Member) -> QuerySet[Profile]:
    return (
        open_profiles(member).filter(blueprint__in=EnabledBlueprint.objects.values("name")).order_by("name")
    )


def withdrawn_profiles(member: Member) -> QuerySet[Profile]:
    """Those that the member could use if a sysadmin had not withdrawn their blueprint."""
    profiles = open_profiles(member).filter(blueprint__in=list(blueprints))
    return profiles.exclude(blueprint__in=EnabledBlueprint.objects.values("name")).order_by("name")


def usable_profile(member: Member, slug: str) -> Profile:
    profile = open_profiles(member).filter(slug=slug.replace("\x00", "")).first()
    if profile is None:
        raise not_available(slug)
    require_enabled(profile.blueprint)
    return profile


def collection_ids(profile: Profile) -> QuerySet[Collection, int]:
    chosen = Q() if profile.all_collections else Q(profiles=profile) | Q(bases__profiles=profile)
    return Collection.objects.filter(chosen, listed=True).values_list("pk", flat=True).distinct()
