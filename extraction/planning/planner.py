"""Turns a request into a plan: the prompt for a model's search, and the built-in planner."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from django.utils.translation import gettext as _

from agents.models import Thread
from agents.references import EVERYWHERE, Referred
from agents.run_data import AnswerData
from agents.thread_scope import focus_of
from agents.threads import history
from extraction.kinds import same_records
from extraction.llm.messages import LANGUAGES
from extraction.models import Extraction
from extraction.plan import Column, Plan, Selection
from extraction.planning.deadlines import kind_of_formula, with_deadlines
from extraction.planning.overview import overview_of
from extraction.planning.plain import is_plain
from extraction.planning.printed_columns import printed_columns, with_printed_types
from extraction.planning.request.doubts import NotUnderstood
from extraction.planning.request.literals import QUOTED
from extraction.planning.rule_planner import asks_to_reconcile, plan_request
from extraction.planning.selection import as_conditions, resolve
from extraction.planning.sellers import is_seller
from extraction.settings import settings_of
from jobs.models import Run
from knowledge.models import Collection, Document
from knowledge.scope import Scope
from knowledge.seen_documents import unreadable_seen
from parsing.values.text_search import fold
from providers.choice import choose
from providers.prompt_files import Prompts, todays_date
from providers.types import ModelError, Task
from tenants.errors import Refusal

# The built-in planner's time grows with the square of their number.
MOST_QUOTED = 200


def current_extraction(run: Run) -> Extraction | None:
    return Extraction.objects.filter(thread_id=AnswerData.of(run).thread, current=True).order_by("pk").last()


prompt = Prompts(__file__)
# Beyond this, a plan names the archives and folders that its attachments came in.
MOST_NAMED_FILES = 200


@dataclass(frozen=True)
class Request:
    """A run's request with all that planning it needs."""

    run: Run
    # Narrowed to the collections that the request refers to.
    scope: Scope
    referred: Referred
    previous: Extraction | None
    # As in `Focus`, but without files once the thread has turned to a collection.
    files: list[Document]
    other_files: list[int]
    points_at_files: bool

    @classmethod
    def of(cls, run: Run, scope: Scope) -> "Request":
        focus = focus_of(run, scope)
        referred, files = focus.referred, focus.files if focus.files_came_last else []
        if files and focus.inherited:
            referred = replace(referred, collections=None)
        elif files and referred.collections and not run.parent_id:
            own = files[0].collection
            referred = replace(referred, collections={**referred.collections, own.name: own.pk})
        scope = scope.narrow(collections=referred.ids).without(focus.other_files)
        return cls(
            run, scope, referred, current_extraction(run), files, focus.other_files, focus.points_at_files
        )

    @property
    def columns(self) -> list[str] | None:
        return AnswerData.of(self.run).options.columns or None

    def _attachments(self) -> Collection | None:
        return Thread.objects.select_related("attachments").get(pk=AnswerData.of(self.run).thread).attachments

    def messages(self, *more: str) -> tuple[list[dict[str, Any]], list[int]]:
        """The model's first messages, and the documents that they name."""
        attachments = self._attachments()
        overview, named = overview_of(self.scope, attachments=attachments.pk if attachments else None)
        sections = [prompt("planning", language=LANGUAGES.get(self.run.language, "English")), todays_date()]
        if instructions := settings_of(self.run).instructions.strip():
            sections.append(prompt("instructions", instructions=instructions))
        sections += [prompt("context", overview=overview.replace("</documents>", "")), *self._chat_so_far()]
        if self.files:
            sections.append(prompt("attached"))
        if self.columns:
            sections.append(prompt("columns", names=json.dumps(self.columns, ensure_ascii=False)))
        system = {"role": "system", "content": "\n\n".join([*sections, *more])}
        return [
            system,
            {"role": "user", "content": self.referred.text or AnswerData.of(self.run).request},
        ], named

    def _chat_so_far(self) -> list[str]:
        sections = []
        if earlier := history(self.run, self.scope, most=4):
            requests = (json.dumps(message.request[:1000], ensure_ascii=False) for message in earlier)
            sections.append(prompt("earlier", requests="\n".join(requests)))
        if self.previous and self.previous_is_readable:
            plan = self.previous.plan.model_dump(exclude_defaults=True, exclude={"language", "choices"})
            flat = {**plan.pop("selection", {}), **plan}
            sections.append(prompt("previous", plan=json.dumps(flat, ensure_ascii=False)))
        return sections

    @cached_property
    def previous_is_readable(self) -> bool:
        """A model wrote that plan after seeing documents, so it goes back only while all are readable."""
        if not (self.previous and self.run.member):
            return False
        closed = unreadable_seen(Scope.for_member(self.run.member))
        return not closed.filter(run__in=self.previous.answers.values("run_id")).exists()

    def plain_plan(self) -> Plan | None:
        """The rules' plan, where no model is needed. A follow-up and instructions need one."""
        if (
            self.previous
            or settings_of(self.run).instructions.strip()
            or asks_to_reconcile(self.referred.text)
        ):
            return None
        with suppress(Refusal, ModelError):
            plan, choice = self.builtin_plan(), choose(Task.MAIN)
            return plan if plan and (is_plain(plan) or (choice and choice.connection().small)) else None
        return None

    def fallback_plan(self) -> Plan | None:
        """For when a model has made none."""
        with suppress(NotUnderstood):
            return self.builtin_plan()
        return None

    def builtin_plan(self) -> Plan | None:
        if len(re.findall(QUOTED, self.run.input["request"])) > MOST_QUOTED:
            message = _("A request can have at most %(limit)s terms in quotes. Split it into several.")
            raise Refusal(message % {"limit": MOST_QUOTED})
        previous = self.previous.plan if self.previous else None
        language: Any = self.run.language
        planner = partial(
            plan_request,
            columns=self.columns,
            language=language,
            previous=previous,
            is_seller=cache(partial(is_seller, self.scope)),
            printed_columns=partial(printed_columns, self.scope),
        )
        # "Only #bills" says nothing without its reference.
        plan = planner(EVERYWHERE.sub("", self.referred.text)) or planner(AnswerData.of(self.run).request)
        if plan and self.referred.everywhere:
            plan = _in_places(plan, [], self._chosen_folders(plan))
        elif plan and self.files and self.points_at_files and not self.referred.collections:
            plan = _in_places(plan, [self.files[0].collection.name], plan.selection.folders)
        if plan and not AnswerData.of(self.run).options.column_details:
            plan = with_printed_types(self.scope, plan, previous)
        return plan

    def _chosen_folders(self, plan: Plan) -> list[str]:
        """Without the attachments to which an earlier request has tied the plan."""
        own = self._attachments()
        files = Scope.for_system(own).documents().values_list("path", flat=True) if own else []
        return [folder for folder in plan.selection.folders if folder not in files]

    def _on_files(self, plan: Plan) -> Plan:
        """Ties the plan to the attachments, unless it has chosen a place outside them."""
        own, selection = self.files[0].collection, plan.selection
        if selection.collections:
            named = resolve(self.scope, Selection(collections=selection.collections))
            if named.outside or any(candidate.collection != own.pk for candidate in named.selected):
                return plan
        # Which files a request points at is not for the planner to say, but a follow-up keeps its own.
        folders = self._chosen_folders(plan) if self.points_at_files else selection.folders
        found = resolve(self.scope, Selection(collections=[own.name], folders=folders))
        if folders and (found.selected or found.unreadable):
            return _in_places(plan, [own.name], folders)
        if folders and not self.points_at_files:
            return _in_places(plan, [], folders)
        # Named in the plan, they also hold for its follow-ups, in which the thread's other files are back.
        paths = {file.path for file in self.files} if self.other_files else set()
        if len(paths) > MOST_NAMED_FILES:
            paths = {path.partition("/")[0] for path in paths}
        return _in_places(plan, [own.name], sorted(paths))

    def completed(self, plan: Plan) -> Plan:
        """With the columns and references that the user has fixed, whatever the planner made of them."""
        plan = with_deadlines(self._as_fixed(plan), self.previous.plan if self.previous else None)
        if plan.selection.years and any(map(kind_of_formula, plan.columns)):
            # An amendment is of a later year than its contract, so the year is judged in each document.
            years = Selection(years=plan.selection.years)
            plan = as_conditions(plan.model_copy(update={"selection": years})).model_copy(
                update={"selection": plan.selection.model_copy(update={"years": []})}
            )
        return plan

    def _as_fixed(self, plan: Plan) -> Plan:
        if self.referred.collections:
            # In the plan, they also hold for its follow-ups.
            plan = _in_places(plan, list(self.referred.collections), self._chosen_folders(plan))
        if self.files and not self.referred.everywhere:
            plan = self._on_files(plan)
        if self.previous and same_records(self.previous.plan, plan):
            plan = plan.model_copy(update={"choices": self.previous.plan.choices})
        if not self.columns:
            return plan
        named = {fold(column.name): column for column in plan.columns}
        renamed = [c for c in plan.columns if fold(c.name) not in map(fold, self.columns)]
        in_place = len(plan.columns) == len(self.columns)
        columns, rank, details = [], plan.rank, AnswerData.of(self.run).options.column_details
        for name in self.columns:
            known = named.get(fold(name)) or (renamed.pop(0) if in_place and renamed else Column(name=name))
            columns.append(Column.model_validate(known.model_dump() | details.get(name, {}) | {"name": name}))
            if plan.rank and known.name == plan.rank.column:
                rank = plan.rank.model_copy(update={"column": name})
        if rank and rank.column not in self.columns:
            columns += [column for column in plan.columns if column.name == rank.column]
        return plan.model_copy(update={"columns": columns, "rank": rank})


def _in_places(plan: Plan, collections: list[str], folders: list[str]) -> Plan:
    selection = plan.selection.model_copy(update={"collections": collections, "folders": folders})
    return plan.model_copy(update={"selection": selection})
