"""Reads a blueprint's typed settings, for the form, the API and the tenant's ceilings."""

from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic.fields import FieldInfo

from agents.blueprints import FormHints, ProfileSettings
from agents.tools import library
from providers.endpoints import choosable_endpoints
from tenants.ceilings import ceiling
from tenants.errors import Refusal

GROUPS = {
    "knowledge": gettext_lazy("Knowledge"),
    "documents": gettext_lazy("Documents"),
    "extraction": gettext_lazy("Table extraction"),
    "tools": gettext_lazy("Tools"),
    "models": gettext_lazy("Models"),
    "oversight": gettext_lazy("Oversight"),
}


@dataclass(frozen=True)
class Setting:
    name: str
    shown: FormHints
    # Without `None`; for a `Literal`, the type of its values.
    type: Any
    optional: bool
    default: Any
    choices: tuple[Any, ...] = ()
    least: int | None = None
    most: int | None = None
    longest: int | None = None

    def ceiling(self) -> int | None:
        return ceiling(self.shown.ceiling) if self.shown.ceiling else None


def settings_of(model: type[ProfileSettings]) -> list[Setting]:
    return [_setting(name, info) for name, info in model.model_fields.items()]


def _setting(name: str, info: FieldInfo) -> Setting:
    kind: Any = info.annotation
    marks, optional = list(info.metadata), False
    if get_origin(kind) in (Union, UnionType):
        optional = NoneType in get_args(kind)
        kind = next(part for part in get_args(kind) if part is not NoneType)
    if get_origin(kind) is Annotated:
        kind, *inner = get_args(kind)
        marks += [mark for part in inner for mark in getattr(part, "metadata", [part])]
    choices = get_args(kind) if get_origin(kind) is Literal else ()

    def limit(attribute: str) -> Any:
        return next((getattr(mark, attribute) for mark in marks if hasattr(mark, attribute)), None)

    return Setting(
        name=name,
        shown=next((mark for mark in marks if isinstance(mark, FormHints)), FormHints(name)),
        type=type(choices[0]) if choices else kind,
        optional=optional,
        default=None if info.is_required() else info.get_default(call_default_factory=True),
        choices=choices,
        least=limit("ge"),
        most=limit("le"),
        longest=limit("max_length"),
    )


def _exceeded(settings: ProfileSettings) -> dict[str, tuple[Setting, int]]:
    """An empty setting means no limit, which exceeds any ceiling."""
    found = {}
    for setting in settings_of(type(settings)):
        value, most = getattr(settings, setting.name), setting.ceiling()
        if most is not None and (value is None or value > most):
            found[setting.name] = (setting, most)
    return found


def within_ceilings(settings: ProfileSettings) -> ProfileSettings:
    """For a run, since a ceiling may have been lowered after the profile was saved."""
    return settings.model_copy(update={name: most for name, (_setting, most) in _exceeded(settings).items()})


def require_allowed(settings: ProfileSettings, given: set[str]) -> None:
    """Refuse a given value over the tenant's ceiling, and a model that the tenant does not have."""
    settings.require_valid(given)
    for name, (setting, most) in _exceeded(settings).items():
        if name in given:
            message = _(
                "“%(name)s” can be at most %(limit)s in this tenant. A sysadmin can raise the ceiling."
            )
            raise Refusal(message % {"name": setting.shown.label, "limit": most})
    for setting in settings_of(type(settings)):
        if setting.shown.kind == "tools" and setting.name in given:
            _require_offered(getattr(settings, setting.name) or [])
        chosen = getattr(settings, setting.name) if setting.shown.kind == "endpoint" else None
        if chosen is not None and not choosable_endpoints().filter(pk=chosen).exists():
            raise Refusal(
                _("“%(name)s”: this model is not available. Choose another.") % {"name": setting.shown.label}
            )


def _require_offered(names: list[str]) -> None:
    offered = [tool.name for tool in library.values() if tool.offered]
    if unknown := [name for name in names if name not in offered]:
        message = _("There is no tool “%(name)s”. Choose from: %(names)s.")
        raise Refusal(message % {"name": unknown[0], "names": ", ".join(offered)})
