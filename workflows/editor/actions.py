"""Handles one editor request: applies the form input, then the pressed button's action.

The draft is posted with the page and one step is open at a time, so the server keeps no state.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from agents.models import Profile, Thread
from providers.modes import MODES
from tenants.errors import Conflict, Refusal
from workflows import definition as d
from workflows.editor import draft as changes
from workflows.editor.choices import EditorChoices
from workflows.editor.controls import Part
from workflows.editor.persistence import revision_of, save_workflow, try_workflow
from workflows.editor.step_forms import form_of
from workflows.settings import definition_of
from workflows.validation import check


@dataclass
class Editing:
    offers: EditorChoices
    draft: d.Definition
    # Of the saved definition that the draft began with.
    revision: str
    open_id: str = ""
    # Empty required fields count as errors only after an attempt to save or to try.
    strict: bool = False
    # The raw form input, if it is too invalid to store in the draft.
    refused: list[Part] = field(default_factory=list)
    notice: str = ""
    # By this request.
    saved: bool = False
    problem: str = ""
    # The id of the element that gets the keyboard's focus.
    focus: str = ""
    # The path and the value of what was just removed, as JSON.
    removed: str = ""
    # The revision that somebody else has saved meanwhile.
    theirs: str = ""
    trial: Thread | None = None
    trial_problem: str = ""

    @classmethod
    def begin(cls, request: Any, profile: Profile) -> "Editing":
        saved = definition_of(profile)
        first = saved.steps[0].id if saved.steps else ""
        return cls(EditorChoices(request.member, profile), saved, revision_of(saved), first)

    @classmethod
    def continued(cls, request: Any, profile: Profile) -> "Editing":
        posted = request.POST
        offers = EditorChoices(request.member, profile, posted.get("find", "").replace("\x00", "").strip())
        try:
            draft = d.Definition.model_validate_json(posted["draft"])
            editing = cls(offers, draft, posted["revision"], posted["open"], "strict" in posted)
        except (ValueError, LookupError):
            raise Refusal(_("The editor's page is incomplete. Load it again.")) from None
        if editing._take_entries(posted):
            editing._act(request, *posted.get("do", "").split(":"))
        return editing

    @property
    def step(self) -> d.Step | None:
        return self.draft.step(self.open_id)

    @property
    def unsaved(self) -> bool:
        return bool(self.refused) or revision_of(self.draft) != self.revision

    def _take_entries(self, posted: Any) -> bool:
        before = self.step
        parts = form_of(self.draft, before, self.offers)
        if (draft := changes.with_entries(self.draft, before, parts, posted)) is None:
            self.refused = parts
            if posted.get("do"):
                self._object(_("Correct the marked fields first."))
            return False
        self.draft = draft
        step = self.step
        if step and before and before.name and step.name == before.title:
            # The form showed a template's name in the admin's language.
            step.name = before.name
        if isinstance(step, d.AiStep) and step.mode not in self.offers.modes(step, in_loop=False):
            message = _("This model has no mode “%(name)s”, so the step runs Fast.")
            self.notice, step.mode = message % {"name": MODES[step.mode]}, "fast"
        return True

    def _act(self, request: Any, verb: str, *arguments: str) -> None:
        try:
            if verb in ("save", "try"):
                self._save_or_try(request, verb, *arguments[:1])
            else:
                self._change(request.POST, verb, arguments)
        except Conflict as conflict:
            self.theirs = revision_of(definition_of(self.offers.profile))
            self._object(str(conflict))
        except Refusal as refusal:
            self._object(str(refusal))

    def _change(self, posted: Any, verb: str, arguments: tuple[str, ...]) -> None:
        try:
            match verb, *arguments:
                case "open", step_id:
                    self.open_id, self.focus = step_id, "step-title"
                case "up" | "down", path:
                    self.draft, path = changes.moved(self.draft, path, -1 if verb == "up" else 1)
                    self.focus = f"{verb}:{path}"
                case "add", step_id, name, what:
                    self._add(step_id, name, what)
                case "remove", path:
                    self._remove(path)
                case ("restore",):
                    path, entry = json.loads(posted["removed"])
                    self.draft, self.focus = changes.inserted(self.draft, path, entry), f"remove:{path}"
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise Refusal(_("This change does not fit the steps as they are now.")) from None

    def _add(self, step_id: str, name: str, what: str) -> None:
        self.draft, entry = changes.added(self.draft, self.draft.step(step_id), name, what)
        if name == "steps":
            self.open_id, self.focus = entry["id"], "step-title"
        else:
            self.focus = f"last:{name}"

    def _remove(self, path: str) -> None:
        before = self.draft
        self.draft, entry = changes.removed(before, path)
        gone = next((step for step, _loop in before.walk() if not self.draft.step(step.id)), None)
        self.notice = (
            _("“%(name)s” was removed.") % {"name": gone.title} if gone else _("The entry was removed.")
        )
        self.removed, self.focus = json.dumps([path, entry]), "restore"
        if gone and self.step is None:
            loop = before.loop_around(gone.id)
            self.open_id = loop.id if loop else ""

    def _save_or_try(self, request: Any, verb: str, replacing: str = "") -> None:
        self.strict = True
        if errors := check(self.draft).errors:
            if all(fault.step != self.open_id for fault in errors):
                self.open_id = errors[0].step
            saving = verb == "save"
            raise Refusal(_("Nothing was saved. Correct this first:") if saving else _("Correct this first:"))
        who: Any = {"actor": request.member, "profile": self.offers.profile, "definition": self.draft}
        if verb == "save":
            save_workflow(**who, revision=replacing or self.revision)
            self.revision, self.strict, self.notice = revision_of(self.draft), False, _("Saved.")
            self.saved, self.focus = True, "warnings"
            return
        # Not `uploaded_files`, which would take a loop's `path` for the file's.
        files = [(upload.name, upload.open) for upload in request.FILES.getlist("file")]
        try:
            self.trial = try_workflow(**who, text=request.POST.get("trial_text", ""), files=files)
            self.focus = "trial-link"
        except Refusal as refusal:
            self.trial_problem = str(refusal)

    def _object(self, problem: str) -> None:
        self.problem, self.focus = problem, "problem"
