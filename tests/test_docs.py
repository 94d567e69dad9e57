"""The manual's links and pictures exist, and the commands and variables that it names are the code's."""

import re
from pathlib import Path

from ops.cli import OWN_COMMANDS
from ops.launch.commands import our_commands

ROOT = Path(__file__).parent.parent
CHANGELOG = ROOT / "CHANGELOG.md"
DOCS = set(ROOT.glob("docs/**/*.md"))
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", CHANGELOG, *DOCS]}
# The changelog may name what is gone, and does not count as documenting what is there.
MANUAL = "\n".join(text for path, text in PAGES.items() if path != CHANGELOG)
VARIABLE = re.compile(r"\bAUSLESE_[A-Z0-9_]+")
# Auslese sets these for its own child processes.
INTERNAL = {"AUSLESE_DATABASE_ROLE", "AUSLESE_SERVER_PROCESS"}


def prose(page):
    return re.sub(r"^```.*?^```", "", PAGES[page], flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def variables_in(*patterns):
    files = (path for pattern in patterns for path in ROOT.glob(pattern))
    return {name for path in files for name in VARIABLE.findall(path.read_text(encoding="utf-8"))}


def test_every_link_leads_to_a_file_and_its_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert DOCS - {index} <= {target for target, _ in links(index)}


def test_every_picture_is_shown_and_small():
    pictures = set(ROOT.glob("docs/**/*.png"))
    assert pictures == {target for page in PAGES for target, _ in links(page) if target.suffix == ".png"}
    assert not [picture.name for picture in pictures if picture.stat().st_size > 150_000]


def test_every_picture_has_a_description():
    assert not [page.name for page, text in PAGES.items() if "![](" in text]


def test_every_benchmark_that_the_manual_runs_exists():
    named = set(re.findall(r"python -m benchmarks\.([a-z_]+)", MANUAL))
    assert named
    assert named <= {path.stem for path in ROOT.glob("benchmarks/*.py")}


def test_the_manual_names_every_command_and_no_other():
    ours = {name.replace("_", "-") for name in our_commands()}
    named = set(re.findall(r"(?:^|[` ])(?:auslese|\./run) ([a-z][a-z-]+)", MANUAL, flags=re.MULTILINE))
    assert named == ours | set(OWN_COMMANDS)


def test_the_manual_names_every_environment_variable_and_no_other():
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks"}
    product = variables_in("run", *(f"{package}/**/*.py" for package in packages))
    named = set(VARIABLE.findall(MANUAL))
    assert product - INTERNAL - named == set()
    assert named - product - variables_in("tests/support/*.py", "benchmarks/*.py") == set()
