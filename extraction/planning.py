"""Turns a request into a plan: the prompt for a model's search, and the built-in planner."""

import json
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from agents.loop import loop_kind
from agents.models import Message, Thread
from agents.references import Referred, references_in
from agents.threads import history
from agents.tools import Tool
from agents.universal.queries import keep_query
from extraction.builtin.planner import plan_request
from extraction.deciding import FOLLOW_UP, REPLY, SELECT
from extraction.model.prompting import LANGUAGES
from extraction.models import Extraction
from extraction.overview import overview_of
from extraction.plan import Column, Condition, Plan
from extraction.queries.answering import QUERY_TABLE, prompt_values
from extraction.sellers import is_seller
from extraction.settings import settings_of
from extraction.tools import FINDING_TOOLS
from jobs.models import Run
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.seen import unreadable_seen
from knowledge.values.folding import fold
from providers.choice import has_model
from providers.prompting import Prompts
from providers.types import Task


def current_extraction(run: Run) -> Extraction | None:
    return Extraction.objects.filter(thread_id=run.input["thread"], current=True).order_by("pk").last()


def _tools(run: Run) -> list[Tool]:
    on_the_table = (FOLLOW_UP, QUERY_TABLE) if current_extraction(run) else ()
    return [*FINDING_TOOLS, SELECT, REPLY, *(tool for tool in on_the_table if tool.available())]


SEARCH = loop_kind("plan", task=Task.MAIN, tools=_tools, keep=keep_query)


prompt = Prompts(__file__)


@dataclass(frozen=True)
class Request:
    """A run's request with all that planning it needs."""

    run: Run
    # Narrowed to the collections that the request refers to.
    scope: Scope
    referred: Referred
    previous: Extraction | None

    @classmethod
    def of(cls, run: Run, scope: Scope) -> "Request":
        referred = references_in(run.input["request"], scope)
        return cls(run, scope.narrow(collections=referred.ids), referred, current_extraction(run))

    @property
    def columns(self) -> list[str] | None:
        return self.run.input["options"].get("columns") or None

    def _attachments(self) -> Collection | None:
        return Thread.objects.select_related("attachments").get(pk=self.run.input["thread"]).attachments

    def _has_files(self) -> bool:
        return Message.objects.filter(run=self.run.parent_id or self.run.pk).exclude(attached=[]).exists()

    def messages(self, *more: str) -> tuple[list[dict[str, Any]], list[int]]:
        """The model's first messages, and the documents that they name."""
        attachments = self._attachments()
        overview, named = overview_of(self.scope, attachments=attachments.pk if attachments else None)
        sections = [prompt("planning", language=LANGUAGES.get(self.run.language, "English"))]
        if instructions := settings_of(self.run).instructions.strip():
            sections.append(prompt("instructions", instructions=instructions))
        sections += [prompt("context", overview=overview.replace("</documents>", "")), *self._chat_so_far()]
        if self._has_files():
            sections.append(prompt("attached"))
        if self.columns:
            sections.append(prompt("columns", names=json.dumps(self.columns, ensure_ascii=False)))
        system = {"role": "system", "content": "\n\n".join([*sections, *more])}
        return [system, {"role": "user", "content": self.referred.text or self.run.input["request"]}], named

    def _chat_so_far(self) -> list[str]:
        sections = []
        if earlier := history(self.run, self.scope, most=4):
            requests = (json.dumps(message.request[:1000], ensure_ascii=False) for message in earlier)
            sections.append(prompt("earlier", requests="\n".join(requests)))
        # A model wrote that plan after seeing documents, so it goes back only while they are all readable.
        if self.previous and self.run.member:
            closed = unreadable_seen(Scope.for_member(self.run.member))
            if not closed.filter(run__in=self.previous.answers.values("run_id")).exists():
                plan = self.previous.plan.model_dump(exclude_defaults=True, exclude={"language"})
                flat = {**plan.pop("selection", {}), **plan}
                sections.append(prompt("previous", plan=json.dumps(flat, ensure_ascii=False)))
                if QUERY_TABLE.available():
                    values = prompt_values(self.run, self.previous, Scope.for_member(self.run.member))
                    language = LANGUAGES.get(self.run.language, "English")
                    sections.append(prompt("querying", language=language, **values))
        return sections

    def builtin_plan(self) -> Plan | None:
        previous = self.previous.plan if self.previous else None
        language: Any = self.run.language
        planner = partial(
            plan_request,
            columns=self.columns,
            language=language,
            previous=previous,
            is_seller=cache(partial(is_seller, self.scope)),
        )
        # "Only #bills" says nothing without its reference.
        plan = planner(self.referred.text) or planner(self.run.input["request"])
        if plan and not self.referred.collections and self._has_files() and (own := self._attachments()):
            plan = _in_collections(plan, [own.name])
        if plan and has_model():
            # A model's reader knows one comparison per condition, and judges any other by its words.
            for conditions in (plan.row_conditions, plan.document_conditions):
                conditions[:] = [Condition(text=c.text) if c.otherwise else c for c in conditions]
        return plan

    def completed(self, plan: Plan) -> Plan:
        """With the columns and references that the user has fixed, whatever the planner made of them."""
        if self.referred.collections:
            # In the plan, they also hold for its follow-ups.
            plan = _in_collections(plan, list(self.referred.collections))
        if not self.columns:
            return plan
        named = {fold(column.name): column for column in plan.columns}
        renamed = [c for c in plan.columns if fold(c.name) not in map(fold, self.columns)]
        in_place = len(plan.columns) == len(self.columns)
        columns = []
        for name in self.columns:
            known = named.get(fold(name)) or (renamed.pop(0) if in_place and renamed else Column(name=name))
            columns.append(known.model_copy(update={"name": name}))
        return plan.model_copy(update={"columns": columns})


def _in_collections(plan: Plan, names: list[str]) -> Plan:
    return plan.model_copy(update={"selection": plan.selection.model_copy(update={"collections": names})})
