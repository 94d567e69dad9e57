"""Keys, members, invitations, groups, the second factor and a tenant's provider."""

from accounts.invitations import invite
from accounts.keys import add_key
from tenants.people import add_group
from tests.guards.routes import Route
from tests.guards.routes.admin_site import TENANT_ADMINS, model_routes
from tests.guards.world import ADMIN, EVERYONE, MEMBERS, OUTSIDER, OWNER, READER, SIGNED_IN


def owners_key(world):
    return add_key(actor=None, member=world.owner, name="script")[0]


def invited(world):
    return invite(actor=world.members[ADMIN], email="guest@example.com")


def invitation(world):
    return world.once(invited)[0]


def group(world):
    return add_group(actor=None, name="People")


def reader(world):
    return world.members[READER]


def id_of(make):
    return lambda world: [world.once(make).pk]


def as_json(world, role):
    return {"content_type": "application/json"}


ROUTES = [
    Route("accounts:account", SIGNED_IN),
    Route("accounts:add_key", MEMBERS, method="post", data=lambda world: {"name": "script", "days": 30}),
    Route("accounts:revoke_key", {OWNER}, args=id_of(owners_key), method="post"),
    Route(
        "accounts:switch_tenant", {OUTSIDER}, method="post", data=lambda w: {"tenant": w.other_tenant.slug}
    ),
    Route("accounts:invitation", EVERYONE, args=lambda world: [world.once(invited)[1].split("/")[-2]]),
    Route("accounts:invitation", set(), args=lambda world: ["wrong-secret"]),
    Route("accounts:provider", EVERYONE),
    Route("openid_connect_callback", set(), args=lambda world: [world.tenant.slug]),
    Route("mfa_index", SIGNED_IN),
    Route("mfa_activate_totp", SIGNED_IN),
    # Nobody here has a second factor, or is halfway through signing in.
    Route("mfa_authenticate", SIGNED_IN),
    Route("mfa_reauthenticate", SIGNED_IN),
    Route("mfa_deactivate_totp", set()),
    Route("mfa_view_recovery_codes", set()),
    Route("mfa_generate_recovery_codes", SIGNED_IN),
    Route("mfa_download_recovery_codes", set()),
    *model_routes("admin:tenants_member", reader, can=("change", "delete")),
    *model_routes("admin:accounts_invitation", invitation),
    *model_routes("admin:tenants_group", group),
    Route("admin:second_factor", TENANT_ADMINS),
    Route("api:admin-second-factor", TENANT_ADMINS),
    Route(
        "api:admin-second-factor",
        TENANT_ADMINS,
        method="patch",
        data=lambda w: {"demanded": False},
        options=as_json,
    ),
    Route("admin:provider", TENANT_ADMINS),
    Route("admin:remove_provider", TENANT_ADMINS),
    Route("api:keys-list", MEMBERS),
    Route("api:keys-detail", {OWNER}, args=id_of(owners_key), method="delete"),
    Route("api:admin-members-list", TENANT_ADMINS),
    Route("api:admin-members-detail", {ADMIN}, args=id_of(reader)),
    Route(
        "api:admin-members-remove",
        {ADMIN},
        args=id_of(reader),
        method="post",
        data=lambda world: {"heir": world.owner.user.email},
        options=as_json,
    ),
    Route("api:admin-invitations-list", TENANT_ADMINS),
    Route("api:admin-invitations-detail", {ADMIN}, args=id_of(invitation), method="delete"),
    Route("api:admin-groups-list", TENANT_ADMINS),
    Route("api:admin-groups-detail", {ADMIN}, args=id_of(group), method="delete"),
    Route("api:admin-sso", TENANT_ADMINS, method="delete"),
]
