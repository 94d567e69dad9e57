"""Walks the demo in Chromium and checks each kind of page with axe-core: light, dark and at a phone's width.

axe-core is no dependency: `npm pack axe-core` gives an archive with axe.min.js. As the plain user, the walk
asks without a model, reviews, signs and matches tables, then runs both workflows and a review with a scripted
model. It follows that user's links, then the tenant admin's and the sysadmin's, and opens each kind of side
panel and dialog. Last, the tenant demands a second factor.
It also notes console errors and pages wider than a phone. Any of these, or a serious or critical finding,
makes the exit status 1. An automatic check finds only part of what hinders people.
"""

import argparse
import base64
import hashlib
import re
import sys
import time
from collections import Counter, deque
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from benchmarks import demo_steps as steps
from tests.support.browser import ask, browsing, drop, sign_in, wait_for_answer
from tests.support.model_server import ModelServer, Request

VERIFIER = "v" * 50
GRAVE = ("critical", "serious")
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 800}
REQUESTS = {"en": "List all line items over 3000 EUR", "de": "Alle Rechnungspositionen über 3000 EUR"}
STARTS = {
    "user": ("/", "/search/?q=Acme", "/reviews/", "/datasets/sales/", "/tables/", "/admin/", "/no-page/"),
    "admin": ("/admin/", "/knowledge/collections/samples/"),
    "sysadmin": ("/admin/platform/",),
}
QUESTIONNAIRE = Path(__file__).parent.parent / "ops/demo/samples/workflows/questionnaires"
NO_PAGES = re.compile(r"/original/|/logout/|^/api/|\.\w+$")
# Of an address's query, only these choose another kind of page.
KINDS_OF_PAGE = {"template", "blueprint"}
OPENERS = """[hx-get][hx-target="#panel-body"], [hx-target="#panel-body"] [hx-get]:not([hx-target]),
  [data-open-dialog], [data-opens], [data-new-row], .table[role=grid] tbody td"""
OPENS = """all => all.map(e => e.getAttribute("hx-get") || e.dataset.openDialog || e.dataset.opens
  || (e.matches("td") ? "cell" : "new row") + (e.closest("[data-saved]") ? " saved" : ""))"""
UNFOLD = 'document.querySelectorAll("details.fold").forEach((fold) => fold.open = true)'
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
        self.waiting: deque[str] = deque()
        page.on("console", self.note_error)
        page.on("pageerror", lambda error: self.faults.append(f"{page.url} {error}"))
        page.on("dialog", lambda dialog: dialog.accept())

    def note_error(self, said: Any) -> None:
        # The browser logs a refusal too, such as that of a profile which needs a model.
        if said.type == "error" and not re.search("status of 40[034]", said.text):
            self.faults.append(f"{self.page.url} {said.text}")

    def check(self, name: str) -> None:
        page = self.page
        if not re.search(self.options.only, name):
            return
        self.checked += 1
        print(name, flush=True)
        if not page.evaluate("'axe' in window"):
            page.evaluate(self.axe)
        page.evaluate(UNFOLD)
        self.run_axe("light")
        self.picture(name, "desk")
        page.emulate_media(color_scheme="dark")
        self.run_axe("dark", runOnly=["color-contrast", "link-in-text-block"])
        page.set_viewport_size(PHONE)
        self.run_axe("phone")
        if page.evaluate(TOO_WIDE):
            self.faults.append(f"{name} is wider than a phone")
        self.picture(name, "phone")
        page.set_viewport_size(DESK)
        page.emulate_media(color_scheme="light")

    def run_axe(self, form: str, **options: object) -> None:
        self.page.evaluate(SETTLE)
        for finding in self.page.evaluate(AXE, options):
            self.findings[finding["impact"]] += 1
            print(f"  {form} {finding['impact']} {finding['id']} ({len(finding['nodes'])})")
            for node in finding["nodes"][:3]:
                print("   ", *f"{node['html'][:200]} {node['failureSummary'][:220]}".split())

    def picture(self, name: str, width: str) -> None:
        if folder := self.options.screenshots:
            stem = f"{self.checked:03}{re.sub(r'[^A-Za-z]+', '-', name)}"
            self.page.screenshot(path=folder / f"{stem}.{width}.png")
            if width == "desk":
                (folder / f"{stem}.html").write_text(self.page.content())

    def explore(self, name: str) -> None:
        """Check the open page and what it opens, and note where it leads."""
        page = self.page
        self.check(name)
        links = "links => links.filter(a => a.origin == location.origin).map(a => a.pathname + a.search)"
        self.waiting.extend(page.eval_on_selector_all("a[href]", links))
        for at, opens in enumerate(page.eval_on_selector_all(OPENERS, OPENS)):
            if (kind := f"opened {kind_of(opens)}") not in self.seen and re.search(self.options.only, kind):
                self.seen.add(kind)
                page.locator(OPENERS).nth(at).dispatch_event("click")
                page.wait_for_selector("#panel-body > *, dialog[open]")
                self.check(kind)
                page.reload()

    def follow_links(self, starts: tuple[str, ...]) -> None:
        # Someone with other rights sees more on the same kind of page.
        self.seen -= set(map(kind_of, starts))
        self.waiting.extendleft(starts)
        while self.waiting:
            address = self.waiting.popleft()
            kind = kind_of(address)
            if kind not in self.seen and not NO_PAGES.search(urlsplit(address).path):
                self.seen.add(kind)
                status = self.page.goto(address).status
                if status >= 400 and address not in starts:
                    self.faults.append(f"A link leads to {address}, which answers {status}")
                self.explore(kind)

    def submit(self, button: str = ".form-buttons .primary") -> None:
        steps.submit(self.page, button)


def scripted(request: Request) -> object:
    if request.schema_name:
        return {"questions": [{"question": one} for one in re.findall(r"^\d\. .*", request.text, re.M)]}
    return "Ja. [1]"


def ask_profile(walk: Walk, slug: str, *files: Path) -> None:
    walk.page.goto(f"/?profile={slug}")
    walk.check(f"profile {slug}")
    if files:
        drop(walk.page, *files)
        walk.page.wait_for_selector("[data-attached] li")
    ask(walk.page, REQUESTS[walk.options.language])


def answer(walk: Walk, *slugs: str) -> None:
    for slug in slugs:
        ask_profile(walk, slug)
        wait_for_answer(walk.page)
        walk.explore(f"answer {slug}")


def review(walk: Walk) -> None:
    page = walk.page
    ask_profile(walk, "questionnaire", *QUESTIONNAIRE.iterdir())
    link = page.locator('main a[href*="/reviews/"]')
    link.wait_for()
    walk.check("workflow that waits")
    address = link.get_attribute("href")
    page.goto("/reviews/")
    walk.check("reviews that wait")
    page.goto(address)
    for at, key in enumerate("erx"):
        card = page.locator(".review-answer").nth(at)
        card.locator(f'[data-key="{key}"]').click()
        card.locator("[data-cancel]").wait_for()
    walk.check("review with its forms")
    page.locator(".review-answer textarea").first.fill("Ja.")
    page.locator(".review-answer textarea").first.press("Control+Enter")
    page.wait_for_selector('.review-answer[data-state="changed"]')
    page.reload()
    walk.explore("review")
    walk.submit("#review-confirm .primary")
    wait_for_answer(page)
    walk.explore("workflow report")


def work_on_tables(walk: Walk) -> None:
    """The states of a table that no link leads to. It leaves a version, a comparison and a match behind."""
    page, language = walk.page, walk.options.language
    steps.ask_for_table(page, steps.MONITORS[language])
    page.click("[id^=down-]")
    page.check("[name=handed_in]")
    walk.check("rating")
    page.click(".answer-actions .primary")
    page.wait_for_selector(".answer-actions .badge")
    table = steps.save_table(page, "Monitors")
    page.click("[data-start-review]")
    page.wait_for_selector(".evidence")
    walk.check("review mode")
    page.goto(table)
    page.locator("[data-menu]").first.click()
    walk.check("column menu")
    page.goto(table)
    page.click('[hx-get$="/ask/"]')
    page.fill("[data-ask] textarea", {"en": "sum per month", "de": "Summe pro Monat"}[language])
    page.click("[data-ask] .primary")
    page.wait_for_selector(".chart")
    walk.check("chart")
    page.locator('[hx-get*="/column/?"]').first.dispatch_event("click")
    page.click('[name=action][value="try"]')
    page.wait_for_selector('[name="tried"]', state="attached")
    walk.check("column trial")
    page.goto(table)
    steps.accept_proved_rows(page)
    steps.select_open_rows(page)
    walk.check("selected rows")
    steps.reject_selected_rows(page)
    steps.sign_off(page)
    walk.check("signed")
    page.goto(table)
    walk.explore("checked table")
    steps.compare_all_models(page, table)
    walk.explore("comparison")
    steps.ask_for_table(page, steps.MATCH[language])
    walk.explore("answer match")


def connect_an_app(walk: Walk, url: str) -> None:
    page, back = walk.page, f"{url}/accounts/"
    app = {"client_name": "Assistant", "redirect_uris": [back], "token_endpoint_auth_method": "none"}
    client = page.request.post("/oauth/register", data=app).json()["client_id"]
    asked = {"client_id": client, "redirect_uri": back, "resource": f"{url}/mcp", "response_type": "code"}
    challenge = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
    page.goto(f"/oauth/authorize?{urlencode(asked)}&code_challenge={challenge}&code_challenge_method=S256")
    walk.check("consent")
    walk.submit('[value="allow"]')
    code = dict(parse_qsl(urlsplit(page.url).query))["code"]
    redeemed = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    page.request.post("/oauth/token", form=asked | redeemed)
    page.goto(back)
    page.fill(".new-key [name=name]", "Script")
    page.click(".new-key button")
    page.wait_for_selector("body:has(#keys table):has(#connectors table)")
    walk.check("keys and connected apps")


def allow_mail_server(walk: Walk, url: str) -> None:
    """Only so that a collection offers its form. Nothing connects to it."""
    walk.page.goto("/admin/platform/sources/mailserver/add/")
    walk.page.select_option("select[name=tenant]", index=1)
    walk.page.fill("[name=address]", urlsplit(url).netloc)
    walk.submit()


def demand_second_factor(walk: Walk, password: str) -> None:
    page = walk.page
    page.goto("/accounts/2fa/totp/activate/")
    page.fill("[name=password]", password)
    walk.submit("main [type=submit]")
    walk.check("second factor")
    secret = base64.b32decode(page.input_value("#authenticator_secret"))
    page.fill("[name=code]", TOTP(secret, 6, SHA1(), 30).generate(time.time()).decode())
    walk.submit("main [type=submit]")
    walk.check("recovery codes")
    page.goto("/admin/second-factor/")
    page.check("#content [type=checkbox]")
    walk.submit("#content .primary")


def prepare_as_admin(walk: Walk) -> None:
    """What no link leads to: each step of a workflow in the editor. And it fills the conversation viewer."""
    page = walk.page
    page.goto("/admin/agents/profile/?q=tables")
    walk.submit('#result_list a[href*="/change/"]')
    page.check("[name=conversation_viewer]")
    walk.submit()
    walk.check("saved")
    page.goto("/admin/agents/profile/?q=questionnaire")
    walk.submit('a[href$="/steps/"]')
    for at, step in enumerate(page.locator('.opener[value^="open:"]').all()):
        step.click()
        step.and_(page.locator("[aria-current]")).wait_for()
        walk.check(f"editor {at}")


def invite(walk: Walk) -> None:
    page = walk.page
    page.goto("/admin/accounts/invitation/add/")
    page.fill("[name=email]", "new@demo.example")
    walk.submit()
    walk.check("invitation link")
    link = page.inner_text(".copyable")
    page.context.clear_cookies()
    page.goto(link)
    walk.check("invitation")


def set_model(walk: Walk, url: str) -> None:
    page = walk.page
    page.goto("/admin/platform/providers/endpoint/add/")
    walk.submit()
    walk.check("form errors")
    for name, value in {"name": "Scripted", "base_url": url, "model": "scripted"}.items():
        page.fill(f"[name={name}]", value)
    walk.submit(".form-buttons [data-busy]")
    page.click(".account > button")
    walk.check("model test and account menu")
    page.goto("/admin/platform/task-models/")
    page.select_option("[name=main]", index=1)
    walk.submit()


def walk_through(url: str, passwords: dict[str, str], options: argparse.Namespace) -> Walk:
    browser = browsing(url, expected=".", locale=options.language, viewport=DESK)
    with ModelServer(scripted) as model, browser as page:
        walk = Walk(page, options)

        def become(who: str) -> None:
            page.context.clear_cookies()
            sign_in(page, f"{who}@demo.example", passwords[who])

        page.goto("/accounts/login/")
        walk.check("sign-in")
        become("admin")
        prepare_as_admin(walk)
        invite(walk)
        become("user")
        work_on_tables(walk)
        connect_an_app(walk, url)
        answer(walk, "tables", "answers")
        become("sysadmin")
        allow_mail_server(walk, model.url)
        set_model(walk, model.url)
        become("user")
        answer(walk, "answers", "universal", "canteens")
        review(walk)
        for who, starts in STARTS.items():
            become(who)
            walk.follow_links(starts)
        become("admin")
        demand_second_factor(walk, passwords["admin"])
        become("user")
        walk.check("second factor demanded")
    return walk


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axe", type=Path, help="the path of axe.min.js")
    parser.add_argument("--language", choices=["de", "en"], default="de")
    parser.add_argument("--only", default="", metavar="PATTERN", help="check only pages with such a name")
    parser.add_argument(
        "--screenshots", type=Path, metavar="FOLDER", help="keep each page's pictures and HTML"
    )
    return parser


def report(walk: Walk) -> bool:
    counts = ", ".join(f"{walk.findings[impact]} {impact}" for impact in (*GRAVE, "moderate", "minor"))
    version = re.findall(r"axe v([\d.]+)", walk.axe)[0]
    print(
        *walk.faults,
        f"axe-core {version}, {walk.checked} views: {counts}; {len(walk.faults)} other faults",
        sep="\n",
    )
    return not walk.faults and not any(walk.findings[impact] for impact in GRAVE)


if __name__ == "__main__":
    chosen = arguments().parse_args()
    with steps.demo(chosen.language) as way_in:
        sys.exit(0 if report(walk_through(*way_in, chosen)) else 1)
