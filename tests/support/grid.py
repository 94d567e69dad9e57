"""A saved table with a team, and their browsers on its page."""

from contextlib import contextmanager

from django.urls import reverse
from playwright.sync_api import expect

from extraction.pipeline.visible_rows import findings_of
from extraction.settings import NO_LIMITS
from knowledge.models import Role as CollectionRole
from knowledge.scope import Scope
from knowledge.sharing import grant
from tables.results.access import open_table
from tables.results.models import Role
from tables.saving import save_answer
from tests.support.asking import Chat
from tests.support.browser import another_person, browsing
from tests.support.factories import make_collection, make_member
from tests.support.web import served, session_cookie, signed_in

REQUEST = "List every line item with Description, Quantity and Amount"


class Team:
    """An owner, a reviewer and a reader, who may all read the documents."""

    def __init__(self, owner, files, request=REQUEST):
        self.collection = make_collection(owner, files)
        self.members = {"owner": owner}
        self.answered = Chat.of(owner, **NO_LIMITS).ask(request)
        findings = findings_of(self.answered.run.pk, Scope.for_member(owner), so_far=True)
        self.table = save_answer(actor=owner, findings=findings, title="Lines")
        for role in (Role.REVIEWER, Role.READER):
            member = self.members[role.value] = make_member(owner.tenant)
            grant(actor=None, target=self.collection, holder=member, role=CollectionRole.READER)
            self.table.grants.create(member=member, role=role)
        self.clients = {name: signed_in(member) for name, member in self.members.items()}
        self.url = reverse("tables:table", args=[self.table.pk])

    @property
    def findings(self):
        return open_table(self.members["owner"], self.table.pk).findings

    @contextmanager
    def browsers(self, *names, **options):
        """For each name, a page that shows the table."""
        cookies = [session_cookie(self.clients[name]) for name in names]
        with served() as url, browsing(url, **options) as first:
            pages = [first, *(another_person(first) for _ in names[1:])]
            for page, cookie in zip(pages, cookies, strict=True):
                page.context.add_cookies([{**cookie, "url": url}])
                page.goto(self.url)
                expect(page.locator(".sheet.windowed")).to_be_visible()
            yield pages


def row(page, line):
    return page.locator(f".sheet tr[data-line='{line}']")


def cell(page, line, column):
    return row(page, line).locator(f"td[data-column='{column}']")
