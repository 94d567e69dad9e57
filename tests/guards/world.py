"""Two tenants with people in every role, and marker words where most of them must never look."""

from copy import deepcopy
from functools import cached_property

from django.test import Client

from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from agents.threads import ask, start_thread
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from knowledge.sources.roots import allow_root
from tenants.isolation import in_tenant
from tenants.people import add_user
from tests.knowledge.sources.following import Followed
from tests.support.factories import (
    PASSWORD,
    document_at,
    drain,
    folder_at,
    make_collection,
    make_member,
    make_tenant,
)

# Each stands in the name and the text of one document.
OTHER_TENANT, LOCKED_FOLDER, LOCKED_DOCUMENT, SHARED = (
    "quokkafjord",
    "okapitundra",
    "ibexlagoon",
    "lemurdelta",
)
REQUEST = "List every line item with quantity and amount"

ANONYMOUS, SYSADMIN, OUTSIDER = "anonymous", "sysadmin", "outsider"
# Of the first tenant: an admin and a member without grants, and the collection's reader and owner.
ADMIN, STRANGER, READER, OWNER = "admin", "stranger", "reader", "owner"
MEMBERS = {OUTSIDER, ADMIN, STRANGER, READER, OWNER}
SIGNED_IN = MEMBERS | {SYSADMIN}
EVERYONE = SIGNED_IN | {ANONYMOUS}
READERS = {READER, OWNER}


def invoice(word):
    return (
        f"# Invoice\n\nInvoice number: 77\nDate: 2025-03-14\n\n"
        f"| Description | Quantity | Amount |\n|---|---|---|\n| Cable {word} | 2 | 10.00 |\n"
        f"| Adapter | 1 | 5.00 |\n\nTotal: 15.00 EUR\n"
    )


def hidden_from(role):
    hidden = {LOCKED_FOLDER, LOCKED_DOCUMENT}
    return (
        hidden
        | ({OTHER_TENANT} if role != OUTSIDER else set())
        | ({SHARED} if role not in READERS else set())
    )


def _profile(collection):
    enable_blueprint(actor=None, name="knowledge-extraction")
    return add_profile(actor=None, slug="tables", template="document-tables", collections=[collection])


def with_a_suspect(owner, share, word):
    """A followed folder with a file that nobody may read, and a copy of it. Both have the word."""
    allow_root(actor=None, tenant=owner.tenant, path=str(share), admins_only=False)
    (share / "open.md").write_text("Soup.")
    (share / f"{word}.md").write_text(invoice(word))
    followed = Followed(owner).follow(kind="folder", location=str(share))
    followed.sync()
    restrict(actor=None, target=document_at(followed.collection, f"{word}.md"))
    (share / f"{word} 2.md").write_text(invoice(word))
    followed.sync()
    return followed


class World:
    """The thread and its answer are the owner's. The outsider is the admin of the other tenant."""

    def __init__(self, tenant):
        self.tenant, self.other_tenant = tenant, make_tenant()
        self._made, self._sessions, self._handler = {}, {}, Client().handler
        self.members = {
            role: make_member(tenant, admin=role == ADMIN) for role in sorted(MEMBERS - {OUTSIDER})
        }
        self.members[OUTSIDER] = make_member(self.other_tenant, admin=True)
        self.users = {role: member.user for role, member in self.members.items()}
        self.users[SYSADMIN] = add_user(email="sysadmin@example.com", password=PASSWORD, sysadmin=True)
        self.owner = self.members[OWNER]

        paths = {word: f"{folder}/{word}.md" for folder, word in self._places()}
        self.collection = make_collection(
            self.owner, {p: invoice(w) for w, p in paths.items()}, name="papers"
        )
        grant(actor=None, target=self.collection, holder=self.members[READER], role=Role.READER)
        self.folder, self.locked_folder = (folder_at(self.collection, path) for path in ("open", "locked"))
        self.document = document_at(self.collection, paths[SHARED])
        self.locked_document = document_at(self.collection, paths[LOCKED_DOCUMENT])
        self.document_in_locked_folder = document_at(self.collection, paths[LOCKED_FOLDER])
        restrict(actor=None, target=self.locked_folder)
        restrict(actor=None, target=self.locked_document)
        with in_tenant(self.other_tenant.pk):
            path = f"open/{OTHER_TENANT}.md"
            self.their_collection = make_collection(self.members[OUTSIDER], {path: invoice(OTHER_TENANT)})
            self.their_document = document_at(self.their_collection, path)

    @staticmethod
    def _places():
        return [("open", SHARED), ("locked", LOCKED_FOLDER), ("open", LOCKED_DOCUMENT)]

    @cached_property
    def profile(self):
        return _profile(self.collection)

    @cached_property
    def message(self):
        message = ask(thread=start_thread(member=self.owner, profile=self.profile), text=REQUEST)
        drain()
        message.refresh_from_db()
        return message

    @property
    def thread(self):
        return self.message.thread

    def once(self, make):
        """What `make(world)` returned when it was first called."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    def session(self, role):
        """The role's cookies. Signing in for each of thousands of requests took a fifth of their time."""
        if role not in self._sessions:
            client = Client()
            if role != ANONYMOUS:
                client.force_login(self.users[role])
            self._sessions[role] = client.cookies
        return self._sessions[role]

    def client(self, role):
        client = Client()
        client.handler, client.cookies = self._handler, deepcopy(self.session(role))
        return client
