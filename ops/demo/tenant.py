"""Sets up the demo tenant. Doing so again keeps whatever its users have changed since."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from administration.tenants import add_tenant
from agents.blueprints import enable_blueprint
from agents.models import Profile
from agents.profiles import add_profile
from knowledge.models import Collection, Role
from knowledge.sharing import create_collection, grant
from knowledge.terminal import import_and_wait
from tenants.isolation import in_tenant
from tenants.models import Member, Tenant
from tenants.people import add_member, add_user

TENANT, COLLECTION, PROFILE = "demo", "samples", "tables"


@dataclass(frozen=True)
class DemoAccount:
    title: str
    name: str
    email: str
    role: Role
    admin: bool = False
    sysadmin: bool = False

    @property
    def password(self) -> str:
        return str(settings.HOME.secret(f"demo-{self.email}"))[:16]


SYSADMIN = DemoAccount(
    "sysadmin", gettext_noop("Demo sysadmin"), "sysadmin@demo.example", Role.READER, sysadmin=True
)
ADMIN = DemoAccount(
    "tenant admin", gettext_noop("Demo tenant admin"), "admin@demo.example", Role.OWNER, admin=True
)
USER = DemoAccount("user", gettext_noop("Demo user"), "user@demo.example", Role.EDITOR)
ACCOUNTS = (SYSADMIN, ADMIN, USER)


def set_up_demo() -> Tenant:
    tenant = Tenant.objects.filter(slug=TENANT).first() or add_tenant(slug=TENANT, name=_("Demo (invented)"))
    with in_tenant(tenant.pk):
        # The profile comes last, so it tells a finished set-up from an interrupted one.
        if not Profile.objects.filter(slug=PROFILE).exists():
            _load_samples(_shared_collection(tenant))
            _add_assistant()
            enable_blueprint(actor=None, name="knowledge-extraction")
            add_profile(
                actor=None,
                slug=PROFILE,
                name=_("Document tables"),
                template="document-tables",
                all_collections=True,
            )
    return tenant


def _add_assistant() -> None:
    enable_blueprint(actor=None, name="document-assistant")
    if not Profile.objects.filter(slug="answers").exists():
        add_profile(
            actor=None,
            slug="answers",
            name=_("Questions and answers"),
            template="document-answers",
            all_collections=True,
        )


def member_of(tenant: Tenant, account: DemoAccount) -> Member | None:
    return tenant.members.filter(user__email=account.email).select_related("user").first()


@transaction.atomic
def _shared_collection(tenant: Tenant) -> Collection:
    collection = Collection.objects.filter(name=COLLECTION).first()
    collection = collection or create_collection(actor=None, title=_("Samples (invented)"), name=COLLECTION)
    for account in ACCOUNTS:
        name = _(account.name)
        user = add_user(email=account.email, name=name, password=account.password, sysadmin=account.sysadmin)
        member = add_member(actor=None, tenant=tenant, user=user, admin=account.admin)
        grant(actor=None, target=collection, holder=member, role=account.role)
    return collection


def _load_samples(collection: Collection) -> None:
    from ops.demo.samples import bank_statement, write_samples  # Slow to import, and needed once.

    with tempfile.TemporaryDirectory() as folder:
        samples = write_samples(Path(folder))
        bank_statement(samples).write(Path(folder))
        print(f"Reading {len(samples) + 1} invented sample documents ...", file=sys.stderr)
        import_and_wait(actor=None, collection=collection, source=Path(folder))
