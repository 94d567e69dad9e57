"""Installs Auslese as a user would, and runs it far from the checkout, on a home of its own.

Run it with the checkout's Python: `.venv/bin/python .ci/install.py git --python python3.13 --user nobody`.
"""

import argparse
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).resolve().parent.parent
INVOICE = """# Rechnung 2025-0001 (erfunden)

| Pos. | Bezeichnung | Menge | Einzelpreis | Betrag |
| --- | --- | --- | --- | --- |
| 1 | Monitorarm | 2 | 600,00 | 1.200,00 |
| 2 | Netzkabel | 3 | 4,50 | 13,50 |

Nettobetrag: 1.213,50 EUR
"""
_KEPT = ("AUSLESE_CACHE", "AUSLESE_EMBEDDING_MODEL")
_DROPPED = ("AUSLESE_", "OPENAI_", "DATABASE_URL", "REDIS_URL", "PYTHON", "DJANGO_", "VIRTUAL_ENV")


class Person:
    """Runs commands in the scratch folder, as the chosen user."""

    def __init__(self, folder: Path, user: str | None) -> None:
        self.folder = folder
        env = {k: v for k, v in os.environ.items() if k in _KEPT or not k.startswith(_DROPPED)}
        env |= {"AUSLESE_HOME": str(folder / "home"), "LC_ALL": "C.UTF-8"}
        self.options: dict[str, Any] = {"cwd": folder, "env": env, "text": True, "stdout": subprocess.PIPE}
        if user:
            account = pwd.getpwnam(user)
            for path in (folder, *folder.rglob("*")):
                os.chown(path, account.pw_uid, account.pw_gid)
            for name in [name for name in env if name.startswith(("XDG_", "AUSLESE_CACHE"))]:
                del env[name]
            env |= {"HOME": str(folder), "USER": user, "LOGNAME": user, "PATH": os.defpath}
            self.options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    def run(self, *command: str | Path, **env: str) -> str:
        options = self.options | {"env": self.options["env"] | env}
        return subprocess.run(command, check=True, **options).stdout


def check(holds: object, what: str, detail: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED  {what}\n{detail}")
    print(f"passed  {what}", flush=True)


def prepare(source: str, folder: Path) -> str:
    """What to hand to the installer."""
    if source == "git":
        subprocess.run(
            ["git", "clone", "--quiet", "--bare", "--no-local", CHECKOUT, folder / "a.git"], check=True
        )
        return f"git+{(folder / 'a.git').as_uri()}"
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    (wheel,) = folder.glob("*.whl")
    missing = sorted(files_to_ship() - set(zipfile.ZipFile(wheel).namelist()))
    check(
        not missing, "the wheel holds every file of the packages, their templates and translations", missing
    )
    return str(wheel)


def files_to_ship() -> set[str]:
    """Found on disk, so that an ignore rule or a package that pyproject.toml forgets cannot hide one."""
    settings = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    packages = {path.parent.name for path in CHECKOUT.glob("*/__init__.py")} - {"tests", "benchmarks"}
    places = {name: name for name in packages} | settings["targets"]["wheel"]["force-include"]
    return {
        f"{place}/{path.relative_to(CHECKOUT / name)}"
        for name, place in places.items()
        for path in (CHECKOUT / name).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def install(person: Person, python: str, what: str, *, quick: bool) -> None:
    uv = Path(sys.executable).with_name("uv")
    if quick and uv.exists():
        person.run(python, "-m", "venv", "--without-pip", "env")
        installer = [str(uv), "pip", "install", "--system-certs", "--python", "env/bin/python"]
    else:
        person.run(python, "-m", "venv", "env")
        installer = ["env/bin/pip", "install", "--no-compile"]
    person.run(*installer, "--quiet", "--constraint", "constraints.txt", what)
    listing = "import importlib.metadata as m; print(*(d.name for d in m.distributions()))"
    installed = set(map(canonicalize_name, person.run("env/bin/python", "-I", "-c", listing).split()))
    lines = [line for line in (CHECKOUT / "constraints.txt").read_text().splitlines() if line[:1].isalnum()]
    pinned = {canonicalize_name(Requirement(line).name) for line in lines}
    loose = sorted(installed - pinned - {"auslese", "pip", "setuptools"})
    check(not loose, "constraints.txt pins everything that was installed", loose)


def extract(person: Person, **env: str) -> list[tuple[str, float]]:
    arguments = [
        "documents",
        "Alle Rechnungspositionen",
        "--columns",
        "Bezeichnung,Betrag",
        "--format",
        "json",
    ]
    rows = json.loads(person.run("env/bin/auslese", "extract", *arguments, **env))["rows"]
    return [(row["cells"]["Bezeichnung"]["value"], float(row["cells"]["Betrag"]["value"])) for row in rows]


def check_prompts(person: Person) -> None:
    sys.path.insert(0, str(CHECKOUT))
    from tests.support.model_server import Answer, ModelServer

    # Only the prompt matters here, so the server gives no usable reply.
    with ModelServer(respond=lambda _: Answer(status=401)) as server:
        model = {"AUSLESE_MODEL": "none", "OPENAI_BASE_URL": server.url}
        # With a topic, or the rules would answer alone.
        command = ["env/bin/auslese", "extract", "documents", "Alle Rechnungspositionen zu Hardware"]
        subprocess.run(command, check=False, **person.options | {"env": person.options["env"] | model})
        prompt = server.requests[0].text if server.requests else ""
    check("Alle Rechnungspositionen" in prompt and len(prompt) > 500, "a model gets its prompt", prompt)


def check_pages(person: Person, command: str) -> None:
    # The tests run beside the development tools, which can hide a package that only the server needs.
    server = subprocess.Popen(["env/bin/auslese", command, "--port", "0"], **person.options)
    try:
        printed = ""
        while not (link := re.search(r"(http://[^/\s]+)\S*\n", printed)) and (
            line := server.stdout.readline()
        ):
            printed += line
        check(link, f"`auslese {command}` starts", printed)
        browser = requests.Session()
        browser.trust_env = False
        page = browser.get(f"{link[1]}/accounts/login/", headers={"Accept-Language": "de"}).text
        files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
        served = files and all(browser.get(link[1] + path).ok for path in [*files, "/healthz"])
        check(served, "it serves its pages and static files", page)
        wrong_key = browser.get(
            f"{link[1]}/api/keys/", headers={"Accept-Language": "de", "Authorization": "Bearer x"}
        )
        check("API-Schlüssel" in wrong_key.content.decode(), "it speaks German", wrong_key.text)
        if command == "demo":
            check(re.search(r"EUR +invoices/2025/acme/", printed), "the demo prints its table", printed)
            check("over 3000 EUR" in browser.get(link[0].strip()).text, "its link signs in")
    finally:
        server.terminate()
        server.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"], help="git installs the last commit")
    parser.add_argument("--python", default=sys.executable, help="the user must be able to run it")
    parser.add_argument("--user", help="install and run as this account; needs root")
    parser.add_argument(
        "--quick", action="store_true", help="install with uv, and `serve` in place of `demo`"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="auslese-install-") as scratch:
        folder = Path(scratch)
        what = prepare(options.source, folder)
        shutil.copy(CHECKOUT / "constraints.txt", folder)
        (folder / "documents").mkdir()
        (folder / "documents" / "invoice.md").write_text(INVOICE, encoding="utf-8")
        person = Person(folder, options.user)
        install(person, options.python, what, quick=options.quick)
        print(person.run("env/bin/python", "--version").strip(), "as", person.run("id", "-un").strip())
        rows = extract(person)
        check(rows == [("Monitorarm", 1200.0), ("Netzkabel", 13.5)], "`auslese extract` finds the rows", rows)
        if not options.quick:
            check_prompts(person)
        check_pages(person, "serve" if options.quick else "demo")


if __name__ == "__main__":
    main()
