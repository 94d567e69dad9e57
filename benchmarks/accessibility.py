"""Walks the demo in Chromium and checks each kind of page with axe-core, in light and in dark.

axe-core is no dependency: `npm pack axe-core` gives an archive with axe.min.js. The walk asks every profile,
then follows links as a sysadmin who is also a tenant admin, and opens each kind of side panel and dialog.
It also notes console errors and pages wider than a phone. Any of these, or a serious or critical finding,
makes the exit status 1. An automatic check finds only part of what hinders people.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tests.support.browser import browsing, sign_in, wait_for_answer
from tests.support.stack import Stack

GRAVE = ("critical", "serious")
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 800}
REQUEST = "List all line items over 3000 EUR on the 2025 invoices from Acme"
STARTS = ("/", "/search/?q=Acme", "/reviews/", "/admin/", "/admin/platform/", "/datasets/sales/")
NO_PAGES = re.compile(r"/original/|/logout/|^/api/|\.\w+$")
# Of an address's query, only these choose another kind of page.
KINDS_OF_PAGE = {"template", "blueprint"}
OPENERS = '[hx-target="#panel-body"], [data-open-dialog], [data-opens], .table[role=grid] tbody td'
AXE = """async (options) => (await axe.run(document, {resultTypes: ["violations"], ...options})).violations"""
TOO_WIDE = "[...document.querySelectorAll('html, main')].some((part) => part.scrollWidth > innerWidth)"
# The admin asks for the scheme only as it loads. A colour that is still fading would be measured half-way.
SETTLE = """async () => {
  document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  for (const animation of document.getAnimations()) try { animation.finish() } catch {}
}"""


def kind_of(address: str) -> str:
    parts = urlsplit(address)
    path = re.sub(r"/(\d+|[0-9a-f-]{36})(?=/)", "/N", parts.path)
    path = re.sub(r"(collections|connect|datasets)/(?!sales/$)[\w-]+", r"\1/NAME", path)
    return path + "".join(f"?{value}" for key, value in parse_qsl(parts.query) if key in KINDS_OF_PAGE)


class Walk:
    def __init__(self, page: Any, options: argparse.Namespace) -> None:
        self.page, self.options, self.axe = page, options, options.axe.read_text()
        self.seen: set[str] = set()
        self.checked = 0
        self.findings: Counter[str] = Counter()
        self.faults: list[str] = []
        self.waiting = deque(STARTS)
        page.on("console", self.note_error)
        page.on("pageerror", lambda error: self.faults.append(f"{page.url} {error}"))
        page.on("dialog", lambda dialog: dialog.accept())

    def note_error(self, said: Any) -> None:
        # The browser logs a refusal too, such as that of a profile which needs a model.
        if said.type == "error" and "status of 400" not in said.text:
            self.faults.append(f"{self.page.url} {said.text}")

    def check(self, name: str) -> None:
        page = self.page
        if not re.search(self.options.only, name):
            return
        self.checked += 1
        print(name, flush=True)
        if not page.evaluate("'axe' in window"):
            page.evaluate(self.axe)
        for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
            page.emulate_media(color_scheme=scheme)
            page.evaluate(SETTLE)
            for finding in page.evaluate(AXE, rules):
                self.findings[finding["impact"]] += 1
                print(f"  {scheme} {finding['impact']} {finding['id']} ({len(finding['nodes'])})")
                for node in finding["nodes"][:3] if finding["impact"] in GRAVE else ():
                    print("   ", *f"{node['html'][:200]} {node['failureSummary'][:220]}".split())
            if scheme == "light":
                self.picture(name, "desk")
        page.set_viewport_size(PHONE)
        page.evaluate(SETTLE)
        if page.evaluate(TOO_WIDE):
            self.faults.append(f"{name} is wider than a phone")
        self.picture(name, "phone")
        page.set_viewport_size(DESK)
        page.emulate_media(color_scheme="light")

    def picture(self, name: str, width: str) -> None:
        if folder := self.options.screenshots:
            stem = f"{self.checked:03}{re.sub(r'[^A-Za-z]+', '-', name)}"
            self.page.screenshot(path=folder / f"{stem}.{width}.png")
            if width == "desk":
                (folder / f"{stem}.txt").write_text(self.page.inner_text("body"))

    def explore(self, name: str) -> None:
        """Check the open page and what it opens, and note where it leads."""
        page = self.page
        self.check(name)
        links = "links => links.filter(a => a.origin == location.origin).map(a => a.pathname + a.search)"
        self.waiting.extend(page.eval_on_selector_all("a[href]", links))
        target = "e => e.getAttribute('hx-get') || e.dataset.openDialog || e.dataset.opens || 'cell'"
        for at, opens in enumerate(page.eval_on_selector_all(OPENERS, f"all => all.map({target})")):
            if (kind := f"opened {kind_of(opens)}") not in self.seen and re.search(self.options.only, kind):
                self.seen.add(kind)
                page.locator(OPENERS).nth(at).dispatch_event("click")
                page.wait_for_selector("#panel-body > *, dialog[open]")
                self.check(kind)
                page.reload()

    def ask_each_profile(self) -> None:
        page = self.page
        page.goto("/")
        for slug in page.eval_on_selector_all("#profile option", "all => all.map(option => option.value)"):
            page.goto(f"/?profile={slug}")
            self.check(f"profile {slug}")
            if re.search(self.options.only, f"answer {slug}"):
                page.fill("#composer textarea", REQUEST)
                page.press("#composer textarea", "Enter")
                page.wait_for_selector(".turn, #toasts .notice")
                wait_for_answer(page)
                self.explore(f"answer {slug}")

    def work_in_the_admin(self) -> None:
        """What no link leads to: a form's errors, and each step of a workflow in the editor."""
        page = self.page
        page.goto("/admin/platform/tenants/tenant/add/")
        with page.expect_navigation():
            page.click(".form-buttons .primary")
        self.check("form errors")
        page.goto("/admin/agents/profile/?q=Questionnaire")
        with page.expect_navigation():
            page.click('a[href$="/steps/"]')
        for at, step in enumerate(page.locator('.opener[value^="open:"]').all()):
            step.click()
            step.and_(page.locator("[aria-current]")).wait_for()
            self.check(f"editor {at}")

    def follow_links(self) -> None:
        while self.waiting:
            address = self.waiting.popleft()
            kind = kind_of(address)
            if kind not in self.seen and not NO_PAGES.search(urlsplit(address).path):
                self.seen.add(kind)
                self.page.goto(address)
                self.explore(kind)


@contextmanager
def demo() -> Iterator[tuple[str, str, str]]:
    """A fresh demo's address, and the sign-in of its tenant admin, who is made a sysadmin too."""
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "home") as stack:
        url = ""
        for line in stack.start("demo", "--port", "0", stderr=None).stdout:
            if found := re.search(r"accounts at (\S+) are", line):
                url = found[1]
            elif url and " admin@" in line:
                stack.python("User.objects.filter(memberships__is_admin=True).update(is_superuser=True)")
                email, password = line.split()[-2:]
                yield url, email, password
                return
        sys.exit("The demo did not start.")


def walk_through(url: str, email: str, password: str, options: argparse.Namespace) -> Walk:
    with browsing(url, expected=".", locale=options.language, viewport=DESK) as page:
        walk = Walk(page, options)
        page.goto("/accounts/login/")
        walk.check("sign-in")
        sign_in(page, email, password)
        walk.ask_each_profile()
        walk.work_in_the_admin()
        walk.follow_links()
    return walk


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axe", type=Path, help="the path of axe.min.js")
    parser.add_argument("--language", choices=["de", "en"], default="de")
    parser.add_argument("--only", default="", metavar="PATTERN", help="check only pages with such a name")
    parser.add_argument(
        "--screenshots", type=Path, metavar="FOLDER", help="keep each page's pictures and text"
    )
    return parser


def report(walk: Walk) -> bool:
    counts = ", ".join(f"{walk.findings[impact]} {impact}" for impact in (*GRAVE, "moderate", "minor"))
    print(*walk.faults, f"{walk.checked} views: {counts}; {len(walk.faults)} other faults", sep="\n")
    return not walk.faults and not any(walk.findings[impact] for impact in GRAVE)


if __name__ == "__main__":
    chosen = arguments().parse_args()
    with demo() as way_in:
        sys.exit(0 if report(walk_through(*way_in, chosen)) else 1)
