from django.urls import reverse

from agents.profiles import change_profile
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from tests.support.admins import Visitor
from tests.support.assistant import MANAGERS, QUESTION, Assistant
from tests.support.factories import as_files, document_at

DISCLOSURE = "admins can read your messages"


def test_an_admin_sees_only_disclosed_turns_whose_documents_they_may_read(member, admin, as_admin, rules):
    chat, as_member = Assistant.of(member), Visitor(member.user)
    thread = chat.thread

    def switch(on):
        change_profile(actor=admin, profile=thread.profile, settings={"conversation_viewer": on})

    def status():
        return as_admin.get(reverse("admin:conversation", args=[thread.pk])).status_code

    chat.ask("A private soup question")
    assert DISCLOSURE not in as_member.read("chat:thread", thread.pk)
    switch(True)
    assert status() == 404
    assert DISCLOSURE in as_member.read("chat:thread", thread.pk)
    assert DISCLOSURE in as_member.read("chat:home")
    chat.ask()
    assert member.user.email in as_admin.read("admin:conversations")
    assert QUESTION not in as_admin.read("admin:conversation", thread.pk)

    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    chat.ask("What about my attachment?", files=as_files({"own.md": "Zebra."}))
    page = as_admin.read("admin:conversation", thread.pk)
    assert all(text in page for text in (QUESTION, MANAGERS, "How this answer was found"))
    assert not any(text in page for text in ("private soup", "my attachment"))
    assert as_admin.read("admin:audit").count(f"Opened a thread of {member.user.email}") == 2

    restrict(actor=None, target=document_at(rules, "hr/apprentices.md"))
    assert QUESTION not in as_admin.read("admin:conversation", thread.pk)
    switch(False)
    assert status() == 404


def test_the_query_of_a_follow_up_does_not_give_away_an_undisclosed_question(member, admin, as_admin, rules):
    chat = Assistant.of(member)
    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    chat.ask("Is there soup for my secret diet?")
    change_profile(actor=admin, profile=chat.thread.profile, settings={"conversation_viewer": True})
    assert "secret diet" in chat.ask("And when?").html
    page = as_admin.read("admin:conversation", chat.thread.pk)
    assert "And when?" in page
    assert "secret diet" not in page
