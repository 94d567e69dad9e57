"""Chooses the account under which PostgreSQL runs, since it refuses to run as root."""

import contextlib
import functools
import os
import pwd
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_DISGUISE = ("unshare", "--user", "--map-user=65534", "--map-group=65534")


@dataclass(frozen=True)
class SystemAccount:
    """An operating system account. The default is the one that runs this process."""

    wrapper: tuple[str, ...] = ()
    user: pwd.struct_passwd | None = None

    @property
    def process_options(self) -> dict[str, Any]:
        return {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []} if self.user else {}

    def can_enter(self, folder: Path) -> bool:
        return not self.user or all(path.stat().st_mode & stat.S_IXOTH for path in (folder, *folder.parents))

    def give(self, path: Path) -> None:
        """Hand a file, or a folder with all in it, to this account."""
        if self.user and path.stat().st_uid != self.user.pw_uid:
            for each in (*path.rglob("*"), path):
                os.chown(each, self.user.pw_uid, self.user.pw_gid, follow_symlinks=False)


def account_for(data_folder: Path) -> SystemAccount:
    if os.geteuid() != 0:
        return SystemAccount()
    if data_folder.exists() and (owner := data_folder.stat().st_uid) != 0:
        with contextlib.suppress(KeyError):
            return SystemAccount(user=pwd.getpwuid(owner))
    elif user_namespaces_work():
        # In a user namespace root looks like another user and still reaches its own folders.
        return SystemAccount(wrapper=_DISGUISE)
    for name in ("auslese", "postgres"):
        with contextlib.suppress(KeyError):
            return SystemAccount(user=pwd.getpwnam(name))
    return SystemAccount(user=pwd.getpwnam("nobody"))


@functools.cache
def user_namespaces_work() -> bool:
    """Containers often forbid them, and macOS has none."""
    try:
        return subprocess.run([*_DISGUISE, "true"], capture_output=True, check=False).returncode == 0
    except OSError:
        return False
