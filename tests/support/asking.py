"""Asks an extraction profile as a member would, with the jobs run in the test's process."""

import itertools
from dataclasses import dataclass

from agents.blueprints import enable_blueprint
from agents.models import Message, Thread
from agents.profiles import add_profile
from agents.progress import lines_of
from agents.threads import ask, start_thread
from extraction.pipeline.visible_rows import findings_of
from jobs.events import events_after
from knowledge.scope import Scope
from tables.summary.answer import summarise
from tests.support.factories import drain
from tests.support.model_server import call
from tests.support.reading_model import ScriptedReader

LINES = "List every line item with Description and Amount"
# With a topic, so that a model plans it in any process.
BILLED_LINES = f"{LINES} about furniture"
COLUMNS = [{"name": "Description"}, {"name": "Amount", "type": "number"}]
_numbers = itertools.count(1)


def invoice(*items, seller="Acme GmbH", date="2025-03-17", number=None):
    """A small invented invoice in Markdown. Each item costs 10.00."""
    lines = [f"# Invoice\n\nSeller: {seller}\n\nInvoice number: {number or f'INV-{next(_numbers):04}'}\n"]
    lines += [f"Invoice date: {date}\n"] if date else []
    lines += ["| Description | Quantity | VAT rate | Amount |", "| --- | --- | --- | --- |"]
    lines += [f"| {item} | 1 | 19% | 10.00 |" for item in items]
    return "\n".join([*lines, f"\nNet total: {10 * len(items)}.00 EUR\n"])


def invoices(count, *, rows=1):
    """`{path: text}`; the items of 03.md are "Part 3a", "Part 3b" and so on."""
    return {
        f"{number:02}.md": invoice(*(f"Part {number}{letter}" for letter in "abcdefgh"[:rows]))
        for number in range(1, count + 1)
    }


def select(**plan):
    """A model's call that asks for the lines of invoices."""
    return call("select", **{"unit": "record", "record": "invoice line", "columns": COLUMNS, **plan})


def scripted(reader=None, **plan):
    """Responds to the planning prompt with `select`, and to the reader's prompts by its rules.

    Unless the plan has other conditions, the model judges each row, so that each document takes one call.
    """
    plan = {"row_conditions": [{"text": "billed"}], **plan}
    reader = reader or ScriptedReader(columns={"description": "Description", "amount": "Amount"})
    return lambda request: select(**plan) if request.tools else reader(request)


def readings(server):
    """The requests in which the model read a document or a window of one."""
    return [request for request in server.requests if request.text.startswith("You read a document")]


@dataclass
class Answered:
    """An answer as its member sees it at the moment."""

    message: Message

    @property
    def scope(self):
        return Scope.for_member(self.message.thread.member)

    @property
    def run(self):
        self.message.run.refresh_from_db()
        return self.message.run

    @property
    def prose(self):
        return Message.objects.get(pk=self.message.pk).answer

    @property
    def findings(self):
        return findings_of(self.run.pk, self.scope)

    def values(self, column="Description", *, so_far=False):
        findings = findings_of(self.run.pk, self.scope, so_far=so_far)
        return [row.record.cells[column].value for row in findings.rows()]

    @property
    def states(self):
        return {entry.document.path: entry.state for entry in self.findings.entries()}

    @property
    def summary(self):
        return summarise(self.run, self.scope)

    @property
    def text(self):
        return f"{self.prose}\n{self.summary.as_text() if self.summary else ''}"

    def listed(self, title):
        lists = [listing for listing in self.summary.lists if listing.title == title]
        return {item.text: item.detail for listing in lists for item in listing.items}

    @property
    def offers(self):
        return [offer.message for offer in self.summary.offers]

    @property
    def lines(self):
        return [line.text for line in lines_of(events_after(self.run.pk, 0), self.scope)]


@dataclass
class Chat:
    thread: Thread

    @classmethod
    def of(cls, member, **settings):
        """A new thread with a new profile over all that the member can read."""
        enable_blueprint(actor=None, name="knowledge-extraction")
        slug = f"tables-{next(_numbers)}"
        profile = add_profile(
            actor=None, slug=slug, template="document-tables", all_collections=True, settings=settings
        )
        return cls(start_thread(member=member, profile=profile))

    def send(self, text=LINES, **arguments):
        """Only starts the answer."""
        return Answered(ask(thread=self.thread, text=text, **arguments))

    def ask(self, text=LINES, **arguments):
        answered = self.send(text, **arguments)
        drain()
        return answered
