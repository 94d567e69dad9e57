"""Error codes of sources, and their messages."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

# These end a sync.
OF_SOURCES = {
    "not_allowed": gettext_noop("The folder is no longer allowed for this tenant. Ask a sysadmin."),
    "no_folder": gettext_noop("The folder cannot be opened. Check that it exists and is mounted."),
    "empty": gettext_noop("The source is suddenly empty or not mounted, so nothing was deleted."),
    "switched_off": gettext_noop("SharePoint is switched off on this platform. Ask a sysadmin."),
    "unreachable": gettext_noop("The source's server could not be reached. The next sync tries again."),
    "throttled": gettext_noop("Microsoft keeps asking us to wait. The next sync goes on from here."),
    "sign_in": gettext_noop(
        "Microsoft refused the sign-in (%(detail)s). Check the IDs, and the secret or certificate."
    ),
    "credential": gettext_noop("The stored secret can no longer be decrypted. Enter it again."),
    "forbidden": gettext_noop("The app may not read this site. Check its permissions in Microsoft Entra."),
    "no_library": gettext_noop("The site or its library was not found. Check the address and the name."),
    "bad_reply": gettext_noop("Microsoft sent an unexpected reply (%(detail)s). The next sync tries again."),
    "server_not_allowed": gettext_noop(
        "The mail server is no longer allowed for this tenant. Ask a sysadmin."
    ),
    "certificate": gettext_noop(
        "The mail server's certificate is not trusted (%(detail)s), so no password was sent. Ask a sysadmin."
    ),
    "no_tls": gettext_noop(
        "The mail server offers no TLS on this port, so no password was sent. Ask a sysadmin to check the "
        "port and STARTTLS."
    ),
    "mail_sign_in": gettext_noop(
        "The mail server refused the user name or password. Some providers need an app password."
    ),
    "no_mail_folder": gettext_noop("The mail folder cannot be opened. The mailbox has these: %(detail)s"),
    "too_many_mails": gettext_noop("The folder holds more than %(detail)s mails. Archive the older ones."),
    "bad_mail_reply": gettext_noop(
        "The mail server sent an unexpected reply (%(detail)s). The next sync tries again."
    ),
    "interrupted": gettext_noop("The sync was interrupted. The next one goes on from here."),
}
# These leave one file out, or hide it.
OF_ITEMS = {
    "link": gettext_noop("Symbolic links are not followed."),
    "not_listed": gettext_noop("The folder cannot be opened or is not mounted. Its documents were kept."),
    "not_fetched": gettext_noop("The file could not be fetched. The next sync tries again."),
    "not_stored": gettext_noop("The file could not be stored. Check the tenant's storage limit."),
    "not_replaced": gettext_noop("The new version could not be read, so the earlier one stays."),
    "no_place": gettext_noop("The path is too long, or another file has the same one. Rename it."),
    "in_doubt": gettext_noop(
        "Restricted, since it may be a restricted file under another name. Its owner decides on the "
        "collection's page."
    ),
    "no_permissions": gettext_noop("Hidden: its permissions could not be read. The next sync tries again."),
    "unknown_permission": gettext_noop("Hidden: it has a permission of an unknown kind or level."),
    "directory": gettext_noop(
        "Hidden: a person or group could not be looked up. The app needs User.Read.All and "
        "GroupMember.Read.All."
    ),
    "site_group": gettext_noop(
        "Hidden: the members of a site group could not be read. The app needs a certificate and access "
        "to SharePoint's own API."
    ),
}


class SourceProblem(Exception):
    """The sync cannot go on. The detail never names a document."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code)
        self.code, self.detail = code, detail


class TemporaryProblem(SourceProblem):
    """A temporary failure. `seconds` is the server's Retry-After, if it sent one."""

    def __init__(self, code: str, seconds: float | None = None) -> None:
        super().__init__(code)
        self.seconds = seconds


class ItemProblem(Exception):
    """One file or principal could not be fetched; the sync continues without it."""


def problem_message(code: str, detail: str = "") -> str:
    return _((OF_SOURCES | OF_ITEMS)[code]) % {"detail": detail}
