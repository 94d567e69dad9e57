"""What the editor offers an admin to choose from: models, places and earlier steps."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.models import Profile
from agents.profiles import collection_ids
from knowledge.models import Collection, Folder
from knowledge.scope import Scope
from providers.choice import choose, choose_platforms
from providers.connection import environment_model
from providers.endpoints import choosable_endpoints, endpoint_label
from providers.models import Endpoint
from providers.modes import modes_of
from providers.types import Task
from tenants.models import Member
from workflows import definition as d
from workflows.editor.controls import Option
from workflows.placeholders import NoSuchPath, list_at
from workflows.validation import example_of

MOST_FOLDERS = 200


@dataclass
class EditorChoices:
    admin: Member
    profile: Profile
    # Narrows a long list of folders.
    find: str = ""

    @cached_property
    def endpoints(self) -> dict[int, Endpoint]:
        return {endpoint.pk: endpoint for endpoint in choosable_endpoints()}

    @cached_property
    def main_model(self) -> Endpoint | None:
        choice = choose(Task.MAIN)
        return choice.endpoint if choice else None

    @cached_property
    def revision_model(self) -> Endpoint | None:
        choice = choose_platforms()
        return choice.endpoint if choice else None

    def model_of(self, step: d.AiStep) -> Endpoint | None:
        return self.endpoints.get(step.endpoint) if step.endpoint else self.main_model

    def modes(self, step: d.AiStep, *, in_loop: bool) -> list[str]:
        return [mode for mode in modes_of(self.model_of(step)) if not (in_loop and mode == "deep")]

    def models(self, usual: Endpoint | None) -> list[Option]:
        name = endpoint_label(usual) if usual else environment_model() or _("none is set")
        return [
            Option(None, f"{_('Main model')}: {name}"),
            *(Option(pk, endpoint_label(one)) for pk, one in self.endpoints.items()),
        ]

    def collections(self, chosen: Iterable[int | None]) -> list[Option]:
        """The profile's. An admin may see the name of every listed collection."""
        own = set(collection_ids(self.profile))
        rows = Collection.objects.filter(pk__in=[*own, *filter(None, chosen)], listed=True).order_by("title")
        outside = _("%(name)s (not in the profile's knowledge)")
        return [Option(row.pk, row.title if row.pk in own else outside % {"name": row.title}) for row in rows]

    def _readable(self) -> QuerySet[Folder]:
        folders = Scope.for_member(self.admin).folders().filter(collection__listed=True)
        return folders.select_related("collection").order_by("collection__title", "collection_id", "path")

    def _in_profile(self) -> QuerySet[Folder]:
        return self._readable().filter(collection__in=collection_ids(self.profile))

    @cached_property
    def has_many_folders(self) -> bool:
        return self._in_profile()[MOST_FOLDERS:].exists()

    def folders(self, chosen: Iterable[int | None], *, tops: bool) -> list[Option]:
        """Only those that the admin may read have a name here, also among the chosen ones."""
        found = self._in_profile().filter(
            Q(path__icontains=self.find) | Q(collection__title__icontains=self.find)
        )
        ids = list(filter(None, chosen))
        offered = (found if tops else found.exclude(path="")).values("pk")[:MOST_FOLDERS]
        named = {
            folder.pk: " / ".join(filter(None, [folder.collection.title, *folder.path.split("/")]))
            for folder in self._readable().filter(Q(pk__in=offered) | Q(pk__in=ids))
        }
        hidden = Folder.objects.filter(pk__in=ids).exclude(pk__in=list(named)).values_list("pk", flat=True)
        return [
            *(Option(pk, _("A folder that you may not read")) for pk in hidden),
            *(Option(*pair) for pair in named.items()),
        ]


def step_options(steps: Iterable[d.Step]) -> list[Option]:
    return [Option(step.id, step.title) for step in steps]


def lists_of(step: d.Step | None) -> list[str] | None:
    """The paths of the lists in a step's output, or None where only a run can tell."""
    example = example_of(step) if step else None
    if not isinstance(example, dict):
        return None
    return [name for name, value in example.items() if name and isinstance(value, list)]


def entry_fields(step: d.Step | None, path: str) -> list[str] | None:
    """The fields of that list's entries, or None where only a run can tell."""
    if step is None or (example := example_of(step)) is None:
        return None
    try:
        entries: list[Any] = list_at(example, path)
    except NoSuchPath:
        return []
    return list(filter(None, entries[0])) if entries and isinstance(entries[0], dict) else []


def placeholders(draft: d.Definition, step: d.Step) -> list[Option]:
    offered = [("request", _("The user's message"))]
    if loop := draft.loop_around(step.id):
        offered.append(("item", _("The item") if loop.source == "list" else _("The folder's name")))
        names = entry_fields(draft.step(loop.list_step), loop.path) if loop.source == "list" else None
        offered += [(f"item.{name}", f"{_('The item')} › {name}") for name in names or ()]
    for earlier in draft.before(step.id):
        offered.append((earlier.id, earlier.title))
        if isinstance(example := example_of(earlier), dict):
            offered += [(f"{earlier.id}.{name}", f"{earlier.title} › {name}") for name in example if name]
    return [Option(f"{{{{{key}}}}}", label) for key, label in offered]
