"""`./run test`: every check of the project, with one verdict at the end."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from host.daemons import PROJECT_FOLDER
from host.errors import HostError

PYTEST = ["-m", "pytest"]
CHECKS = {
    "ruff check": ["-m", "ruff", "check", "."],
    "ruff format": ["-m", "ruff", "format", "--check", "."],
    "import-linter": ["-c", "from importlinter.cli import lint_imports_command as run; run()"],
    "mypy": ["-m", "mypy"],
    "migrations": ["-m", "ops.cli", "manage", "makemigrations", "--check", "--dry-run"],
    "pytest": [*PYTEST, "--numprocesses", "2", "--dist", "loadfile", "--no-loadscope-reorder"],
}
QUICK_CHECKS = {name: CHECKS[name] for name in ("ruff check", "ruff format", "import-linter")} | {
    "pytest": [*CHECKS["pytest"], "--quick"]
}
_PRIVATE = ("OPENAI_", "AUSLESE_", "DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")


class Verdict(NamedTuple):
    name: str
    passed: bool
    seconds: float
    output: str


def test(arguments: list[str]) -> int:
    """Run every check, or with `--quick` the fast ones. With other arguments, run only pytest."""
    if not (PROJECT_FOLDER / "pyproject.toml").exists():
        raise HostError("The tests are not installed. Run `./run test` in a checkout of the project.")
    with tempfile.TemporaryDirectory(prefix="auslese-test-") as home:
        # No check may reach the developer's own home, database or model.
        environment = {
            k: v for k, v in os.environ.items() if k == "AUSLESE_CACHE" or not k.startswith(_PRIVATE)
        }
        environment["AUSLESE_HOME"] = home

        def run(command: list[str], folder: Path) -> int:
            return subprocess.call([sys.executable, *command], cwd=folder, env=environment)

        checks = QUICK_CHECKS if arguments == ["--quick"] else CHECKS
        if arguments not in ([], ["--all"], ["--quick"]):
            # Paths are meant from the caller's folder, if that is in the checkout.
            inside = Path.cwd().is_relative_to(PROJECT_FOLDER)
            return run([*PYTEST, *arguments], Path.cwd() if inside else PROJECT_FOLDER)

        def check(name: str, *, quietly: bool) -> Verdict:
            started = time.monotonic()
            done = subprocess.run(
                [sys.executable, *checks[name]],
                cwd=PROJECT_FOLDER,
                env=environment,
                stdout=subprocess.PIPE if quietly else None,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            return Verdict(name, done.returncode == 0, time.monotonic() - started, done.stdout or "")

        # The tests often wait for a process or a page, and the other checks use that time.
        with ThreadPoolExecutor(1) as beside:
            others = [beside.submit(check, name, quietly=True) for name in checks if name != "pytest"]
            tests = check("pytest", quietly=False)
            verdicts = [*(other.result() for other in others), tests]
    for verdict in verdicts:
        if not verdict.passed and verdict.output:
            print(f"\n== {verdict.name}\n{verdict.output}", file=sys.stderr)
    print(file=sys.stderr)
    for name, passed, seconds, _ in verdicts:
        print(f"{'passed' if passed else 'FAILED'}  {name} ({seconds:.0f} s)", file=sys.stderr)
    return 0 if all(verdict.passed for verdict in verdicts) else 1
