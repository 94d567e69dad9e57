"""The pieces that the forms of several kinds of step share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from tenants.adminsite.sites import tenant_site
from workflows import definition as d
from workflows.editor.choices import MOST_FOLDERS, EditorChoices, lists_of, placeholders, step_options
from workflows.editor.controls import Control, ControlGroup, ControlRow, FormNote, Option, Part, value_at


@dataclass
class Panel:
    draft: d.Definition
    step: d.Step
    offers: EditorChoices

    @cached_property
    def values(self) -> dict[str, Any]:
        return self.step.model_dump(mode="json")

    @cached_property
    def earlier(self) -> list[d.Step]:
        return self.draft.before(self.step.id)

    @cached_property
    def around(self) -> d.LoopStep | None:
        return self.draft.loop_around(self.step.id)

    def control(self, path: str, kind: Any, label: str, help: str = "", **more: Any) -> Control:
        return Control(path, kind, label, value_at(self.values, path), help, **more)

    def with_placeholders(self, path: str, kind: str, label: str, help: str = "") -> Control:
        return self.control(path, kind, label, help, inserts=placeholders(self.draft, self.step))

    def choice(
        self, path: str, label: str, options: Sequence[Option], help: str = "", *, gone: str = ""
    ) -> Control:
        """A current value that is no longer offered stays selected, so that nothing changes silently."""
        value = value_at(self.values, path)
        kept = [] if any(o.value == value for o in options) else [Option(value, gone or value or "–")]
        return self.control(path, "select", label, help, options=[*kept, *options])

    def checks(self, path: str, label: str, options: Sequence[Option]) -> list[Part]:
        offered = {option.value for option in options}
        gone = [Option(pk, _("No longer exists")) for pk in value_at(self.values, path) if pk not in offered]
        return [self.control(path, "checks", label, options=[*gone, *options])] if gone or options else []

    def model(self, path: str) -> Control:
        chosen = value_at(self.values, path)
        usual = self.offers.revision_model if self.step.kind == "review" else self.offers.main_model
        endpoint = self.offers.endpoints.get(chosen) if chosen else usual
        place = endpoint.location if endpoint and endpoint.location else _("not stated")
        help = f"{_('Where it processes data')}: {place}"
        return self.choice(path, _("Model"), self.offers.models(usual), help, gone=_("A deleted model"))

    def controller(self, path: str) -> Control:
        usual = _("The assistant's: %(name)s") % {"name": d.CONTROLLERS[self.draft.controller]}
        return self.choice(path, _("Controller"), [Option(None, usual), *options_of(d.CONTROLLERS)])

    def earlier_step(self, path: str, label: str, *, empty: str = "", help: str = "") -> Control:
        options = [*([Option(None, empty)] if empty else []), *step_options(self.earlier)]
        later = self.draft.step(value_at(self.values, path))
        gone = _("%(name)s (does not come before this step)") % {"name": later.title} if later else ""
        return self.choice(path, label, options, help, gone=gone or _("A removed step"))

    def link(self, path: str, *, empty: str = "") -> list[Part]:
        parts: list[Part] = [self.earlier_step(f"{path}.step", _("Step"), empty=empty)]
        if isinstance(target := self.draft.step(value_at(self.values, f"{path}.step")), d.LoopStep):
            options = [Option(None, _("Whole loop output")), *step_options(target.steps)]
            parts.append(self.choice(f"{path}.inner", _("Inner step"), options, gone=_("A removed step")))
        return parts

    def links(self, path: str, label: str, help: str) -> ControlGroup:
        linked = [link["step"] for link in self.values[path]]
        rows = [
            ControlRow(_("Link %(number)s") % {"number": at + 1}, self.link(f"{path}.{at}"))
            for at in range(len(linked))
        ]
        free = [step for step in self.earlier if step.id not in linked] or self.earlier
        adds = [Option(free[-1].id, _("Link a step"))] if free and len(rows) < d.MOST_STEPS else []
        return ControlGroup(
            label, path=path, help=help if free else _("No step comes before this one."), rows=rows, adds=adds
        )

    def list_path(self, path: str, source: str | None) -> Control:
        if (lists := lists_of(self.draft.step(source))) is None:
            return self.control(path, "line", _("Path to the list"), placeholder=_("The only list"))
        only = f"{_('The only list')}: {lists[0]}" if len(lists) == 1 else _("Choose a list")
        return self.choice(path, _("Path to the list"), [Option("", only), *(Option(n, n) for n in lists)])

    def folder_finder(self) -> list[Part]:
        if not self.offers.has_many_folders:
            return []
        help = _("The first %(limit)s that match are offered.") % {"limit": MOST_FOLDERS}
        return [Control("find", "line", _("Find a folder"), self.offers.find, help, stored=False)]

    def knowledge_note(self) -> list[Part]:
        if self.offers.collections([]):
            return []
        page = tenant_site.url("agents_profile_change", self.offers.profile.pk)
        return [FormNote(_("This profile has no collection yet."), Option(page, _("Choose its knowledge")))]

    def binding(self, binding: d.Binding, *more: Part) -> ControlGroup:
        parts = self.knowledge_note()
        if binding.current_folder or (self.around and self.around.source == "folders"):
            own = _("The step sees that folder's own documents and nothing else.")
            parts.append(self.control("binding.current_folder", "check", _("The loop's current folder"), own))
        if binding.current_folder:
            parts.append(self.control("binding.subfolders", "check", _("Include its subfolders")))
        else:
            parts.append(self.control("binding.profile", "check", _("All of the profile's knowledge")))
        if not (binding.current_folder or binding.profile):
            parts += self.checks(
                "binding.collections", _("Collections"), self.offers.collections(binding.collections)
            )
            parts += self.folder_finder()
            folders = self.offers.folders(binding.folders, tops=False)
            parts += self.checks("binding.folders", _("Folders, each with all below it"), folders)
        help = _("A step never sees more than the profile has and the user may read.")
        return ControlGroup(_("Bound knowledge"), [*parts, *more], "binding", help)


def options_of(labels: dict[Any, Any]) -> list[Option]:
    return [Option(*pair) for pair in labels.items()]
