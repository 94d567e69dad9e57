"""Finds the documents that each stored text of a chat or workflow cites or quotes. It erases no text."""

import re
from dataclasses import replace
from typing import Any

from django.db import migrations
from django.db.models import Q

from agents.retrieval.citations import cited_in
from knowledge.provenance import UNCHECKED_DELETION, basis_of_model_text
from tenants.isolation import in_tenant
from workflows.outputs import Output, Section


def _documents(rows: Any) -> set[int]:
    return set(rows.exclude(document=None).values_list("document", flat=True))


def _letters(text: str) -> str:
    """Confirming a text renumbers its citations and escapes some characters."""
    return re.sub(r"\[\d+\]|\W", "", text)


class StoredRun:
    def __init__(self, apps: Any, run: Any) -> None:
        self.apps, self.run, self.request = apps, run, run.input.get("request", "")
        seen = self.rows("knowledge.SeenDocument").filter(Q(run=run) | Q(run__parent=run))
        self.seen = _documents(seen)
        self.contents = dict(
            self.rows("knowledge.Document").filter(pk__in=self.seen).values_list("pk", "content")
        )
        if seen.filter(document=None).exists():
            self.rows("jobs.Run").filter(pk=run.pk).update(input={**run.input, UNCHECKED_DELETION: True})

    def rows(self, model: str) -> Any:
        return self.apps.get_model(model).objects.all()

    def link(self, model: str, basis: set[int], copied: list[int], **holder: Any) -> None:
        for pk in basis.intersection(self.contents):
            content = {"content_id": self.contents[pk]} if pk in copied else {}
            self.rows(model).get_or_create(**holder, document_id=pk, defaults=content)


class StoredChat(StoredRun):
    def record(self, message: Any) -> None:
        passages = self.rows("retrieval.Passage").filter(
            retrieval__run=self.run, number__in=cited_in(message.answer)
        )
        cited = _documents(passages) | _documents(
            self.rows("universal.QuerySource").filter(query__run=self.run)
        )
        basis = basis_of_model_text(message.answer, read=self.seen, cited=cited, request=self.request)
        self.link("agents.Citation", basis, [], message=message)


class StoredWorkflow(StoredRun):
    def record(self, message: Any) -> None:
        results = self.rows("workflows.Result").filter(run=self.run, aside__isnull=True)
        texts = self.rows("review.Text").filter(answer__review__run=self.run, section__isnull=False)
        edited = texts.filter(
            pk__in=self.rows("review.Entry").filter(review__run=self.run, action="edited").values("text")
        )
        self.by_hand = {_letters(text.section["output"]["text"]) for text in edited}
        copies = self.rows("workflows.Copy").filter(result__run=self.run)
        self.calculated = _documents(copies.filter(result__details__has_key="types"))
        self.labels: dict[int | None, list[int]] = {}
        self.known: dict[Any, list[int]] = {}
        last = None
        for result in results.filter(output__isnull=False).order_by("pk"):
            output = self.with_labels(result, self.with_basis(Output.load(result.output)))
            results.filter(pk=result.pk).update(output=output.stored())
            self.link("workflows.Copy", output.basis, output.copied, result=result)
            last = output if result.item_id is None else last
        for text in texts:
            section = self.section(Section.load(text.section))
            texts.filter(pk=text.pk).update(section=section.stored())
            basis = section.output.basis.union(section.label_basis)
            self.link("review.TextBasis", basis, section.output.copied, text=text)
        if message.answer and last:
            # A loop's answer is joined from its items' results.
            inner = copies.filter(result__item__step=results.filter(item=None).order_by("pk").last().step)
            self.link("agents.Citation", last.basis | _documents(inner), [], message=message)

    def with_labels(self, result: Any, output: Output) -> Output:
        """A loop's own output stands for its items' labels and values."""
        items = list(self.rows("workflows.Item").filter(run=self.run, step=result.step, folder_id=None))
        if not items:
            return output
        entries = Output("\n".join(item.label for item in items), [item.value for item in items])
        quoted = self.with_basis(replace(entries, documents=output.documents, copied=output.copied)).basis
        self.labels |= {item.pk: sorted(quoted) for item in items}
        return replace(output, quoted=sorted(quoted))

    def section(self, section: Section) -> Section:
        return replace(
            section, output=self.with_basis(section.output), label_basis=self.labels.get(section.item, [])
        )

    def with_basis(self, output: Output) -> Output:
        if output.sections:
            sections = [self.section(one) for one in output.sections]
            quoted = {pk for one in sections for pk in (*one.output.quoted, *one.label_basis)}
            copied = {pk for one in sections for pk in one.output.copied}
            return replace(output, sections=sections, quoted=sorted(quoted), copied=sorted(copied))
        if output.text and output.data is None and _letters(output.text) in self.by_hand:
            return replace(output, copied=[], notices=[] if output.copied else output.notices)
        read = frozenset(output.documents).intersection(self.seen)
        cited = frozenset(output.basis | (read & self.calculated))
        # A review and a report repeat each answer.
        if (key := (output.text, read, cited)) not in self.known:
            basis = basis_of_model_text(
                output.text, read=read, cited=cited, request=self.request, fields=output.data
            )
            self.known[key] = sorted(basis - output.cited_documents)
        return replace(output, quoted=self.known[key])


KINDS: dict[str, type[StoredChat | StoredWorkflow]] = {
    "assistant": StoredChat,
    "universal": StoredChat,
    "imported": StoredChat,
    "workflow": StoredWorkflow,
}


def record_bases(apps: Any, schema_editor: Any) -> None:
    messages = apps.get_model("agents.Message").objects.filter(run__kind__in=KINDS).select_related("run")
    for tenant_id in apps.get_model("tenants.Tenant").objects.values_list("pk", flat=True):
        with in_tenant(tenant_id):
            for pk in list(messages.filter(tenant=tenant_id).values_list("pk", flat=True)):
                message = messages.get(pk=pk)
                KINDS[message.run.kind](apps, message.run).record(message)


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0006_citations"),
        ("retrieval", "0001_initial"),
        ("review", "0003_text_basis"),
        ("universal", "0003_query_decimals"),
        ("workflows", "0002_copy_without_content"),
    ]

    operations = [migrations.RunPython(record_bases, migrations.RunPython.noop)]
