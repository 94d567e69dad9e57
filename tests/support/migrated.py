"""A migrated database to copy, since migrating takes longer than most test files."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from host.daemons import PROJECT_FOLDER, python_command, with_project
from host.home import Home, cache_folder
from host.locks import locked

_SCHEMA = ("*/migrations/*.py", "*/*/migrations/*.py", "tenants/policies.py", "constraints.txt")
_KEPT_SECONDS = 3600
NOT_INHERITED = ("OPENAI_", "AUSLESE_", "DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")


def copy_migrated_database(home):
    """One is kept in the cache for each state of the schema, and shared by all test processes."""
    files = sorted(path for pattern in _SCHEMA for path in PROJECT_FOLDER.glob(pattern))
    digest = hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in files))
    kept = cache_folder() / "test-databases" / digest.hexdigest()[:20]
    kept.parent.mkdir(parents=True, exist_ok=True)
    with locked(kept.with_suffix(".lock")):
        if not kept.exists():
            _forget_unused(kept.parent)
            _migrate(kept)
        kept.touch()
    shutil.copytree(kept, home.path, dirs_exist_ok=True)


def _migrate(kept):
    with tempfile.TemporaryDirectory(prefix="auslese-migrated-") as folder:
        home = Home(Path(folder))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        environment = with_project(inherited) | {"AUSLESE_HOME": folder, "AUSLESE_CACHE": str(cache_folder())}
        command = python_command("ops.cli", "manage", "shell", "--verbosity", "0", "--command", "pass")
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        draft = kept.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(home.path / "postgres", draft / "postgres")
        shutil.copytree(home.path / "secrets", draft / "secrets", ignore=_all_but_the_password)
        draft.rename(kept)


def _all_but_the_password(_folder, names):
    return [name for name in names if name != "database"]


def _forget_unused(folder):
    for old in folder.iterdir():
        if old.is_dir() and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
