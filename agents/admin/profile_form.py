"""The profile form, generated from a blueprint's typed settings."""

from typing import Any

from django import forms
from django.utils.html import conditional_escape, format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.admin.tool_library import ToolsField
from agents.blueprints import Blueprint
from agents.models import Profile
from agents.setting_types import GROUPS, Setting, settings_of
from knowledge.bases import choosable_collections
from knowledge.models import Collection, KnowledgeBase
from providers.endpoints import choosable_endpoints, endpoint_label
from tenants.adminsite.lists import grouped
from tenants.adminsite.sites import tenant_site
from tenants.models import Group, Member

CHOICES = ("all_collections", "bases", "collections", "open_to_all", "groups")
# A text that may be longer than this gets several lines.
LONGEST_LINE = 500
# An upper bound this high exists only so that the number fits its column.
NO_REAL_LIMIT = 10**9
MATCH_COUNT = (
    '{}<output class="match-count" hx-get="{}" hx-trigger="load, input from:closest form delay:250ms" '
    'hx-sync="this:replace" hx-include="[name=path_filter],[name=collections],[name=bases],'
    '[name=all_collections]"></output>'
)


class ProfileForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    slug = forms.SlugField(
        label=gettext_lazy("Technical name"),
        max_length=50,
        required=False,
        help_text=gettext_lazy(
            "For the API and commands. It cannot be changed. If empty, it is made from the name."
        ),
    )
    all_collections = forms.BooleanField(
        label=gettext_lazy("All collections"),
        required=False,
        help_text=gettext_lazy(
            "Every collection that the person asking may read, instead of those chosen here."
        ),
    )
    bases: forms.Field = forms.ModelMultipleChoiceField(
        None, label=gettext_lazy("Knowledge bases"), required=False
    )
    collections: forms.Field = forms.ModelMultipleChoiceField(
        None,
        label=gettext_lazy("Collections"),
        required=False,
        help_text=gettext_lazy(
            "You can add those that you may read. A profile gives nobody a right to them."
        ),
    )
    open_to_all = forms.BooleanField(label=gettext_lazy("Open to all members"), required=False)
    groups: forms.Field = forms.ModelMultipleChoiceField(
        None,
        label=gettext_lazy("Groups"),
        required=False,
        help_text=gettext_lazy("Only these groups and the tenant's admins can use the profile."),
    )

    def __init__(
        self,
        data: Any,
        *,
        member: Member,
        blueprint: Blueprint,
        initial: dict[str, Any],
        profile: Profile | None,
    ) -> None:
        self.settings = [one for one in settings_of(blueprint.settings) if one.shown.kind != "own"]
        # A template or a copied profile also brings the settings that are not on this form.
        own = {one.name for one in settings_of(blueprint.settings) if one.shown.kind == "own"}
        self.brought = {} if profile else {name: initial[name] for name in own & initial.keys()}
        defaults = {setting.name: _usual(setting) for setting in self.settings}
        super().__init__(data, initial={"open_to_all": True, **defaults, **initial})
        self.fields["slug"].disabled = profile is not None
        kept: list[Collection] = list(profile.collections.all()) if profile else []
        self._offer("collections", choosable_collections(member, kept), _("You may read no collection yet."))
        # With nothing to choose, a new profile would otherwise never see the collections that follow.
        self.initial.setdefault("all_collections", not choosable_collections(member, kept).exists())
        self._offer("bases", KnowledgeBase.objects.order_by("name"), _("There are no knowledge bases yet."))
        self._offer("groups", Group.objects.order_by("name"), _("There are no groups yet."))
        for setting in self.settings:
            self.fields[setting.name] = _field(setting, self.initial[setting.name])
        path_filter = self.fields["path_filter"]
        path_filter.help_text = format_html(
            MATCH_COUNT, path_filter.help_text, tenant_site.url("path_filter_count")
        )

    def _offer(self, name: str, rows: Any, if_none: str) -> None:
        field: Any = self.fields[name]
        field.queryset = rows
        if not rows.exists():
            field.help_text = if_none

    def fieldsets(self) -> list[Any]:
        groups: dict[str, list[str]] = {group: [] for group in GROUPS}
        groups["knowledge"] += ["all_collections", "bases", "collections"]
        for setting in self.settings:
            groups.setdefault(setting.shown.group, []).append(setting.name)
        return [
            (None, {"fields": ["name", "slug"]}),
            *((GROUPS.get(group, group), {"fields": names}) for group, names in groups.items() if names),
            (_("Who can use it"), {"fields": ["open_to_all", "groups"]}),
        ]

    def values(self) -> dict[str, Any]:
        """As `agents.profiles` takes them."""
        data = self.cleaned_data
        settings = self.brought | {setting.name: data[setting.name] for setting in self.settings}
        return {"name": data["name"], "settings": settings, **{name: data[name] for name in CHOICES}}


def initial_of(profile: Profile) -> dict[str, Any]:
    return {
        **profile.settings,
        **{name: getattr(profile, name) for name in ("name", "slug", "all_collections", "open_to_all")},
        **{name: list(getattr(profile, name).all()) for name in ("bases", "collections", "groups")},
    }


def _usual(setting: Setting) -> Any:
    most = setting.ceiling()
    return setting.default if most is None else min(setting.default or most, most)


def _field(setting: Setting, value: Any) -> forms.Field:
    shared: dict[str, Any] = {"label": setting.shown.label, "help_text": conditional_escape(_help(setting))}
    if setting.shown.kind == "tools":
        return ToolsField(**shared)
    if setting.shown.kind == "endpoint":
        choices = [(endpoint.pk, endpoint_label(endpoint)) for endpoint in choosable_endpoints()]
        if value is not None and value not in dict(choices):
            # A silent fallback could send documents to another provider.
            choices.append((value, _("A deleted model")))
        return _choice([("", _("The model set for this task")), *choices], int, required=False, **shared)
    if setting.choices or (setting.type is bool and setting.optional):
        labels = dict(setting.shown.labels) if setting.choices else {True: _("yes"), False: _("no")}
        values = {str(choice): choice for choice in setting.choices or labels}
        named = [(text, labels.get(choice, text)) for text, choice in values.items()]
        return _choice(
            [("", "–")] * setting.optional + named, values.get, required=not setting.optional, **shared
        )
    if setting.type is bool:
        return forms.BooleanField(required=False, **shared)
    if setting.type in (int, float):
        most = min((limit for limit in (setting.most, setting.ceiling()) if limit is not None), default=None)
        number = forms.IntegerField if setting.type is int else forms.FloatField
        return number(min_value=setting.least, max_value=most, required=not setting.optional, **shared)
    if setting.type is not str:
        raise TypeError(f"The profile form has no field for the setting {setting.name}.")
    lines = forms.Textarea({"rows": 5}) if (setting.longest or 0) > LONGEST_LINE else None
    empty = None if setting.optional else ""
    return forms.CharField(
        max_length=setting.longest, required=False, empty_value=empty, widget=lines, **shared
    )


def _choice(choices: list[Any], coerce: Any, **options: Any) -> forms.Field:
    return forms.TypedChoiceField(choices=choices, coerce=coerce, empty_value=None, **options)


def _help(setting: Setting) -> str:
    parts = [str(setting.shown.help)]
    if setting.type in (int, float) and not setting.shown.kind and not setting.choices:
        if (usual := _usual(setting)) is not None:
            parts.append(_("Default: %(value)s.") % {"value": grouped(usual)})
        if (most := setting.ceiling()) is not None:
            parts.append(_("This tenant's ceiling: %(value)s.") % {"value": grouped(most)})
        elif setting.most is not None and setting.most < NO_REAL_LIMIT:
            parts.append(_("At most %(value)s.") % {"value": grouped(setting.most)})
    return " ".join(filter(None, parts))
