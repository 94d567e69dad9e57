"""A real browser for tests. Any console error, uncaught exception or breach of the security policy fails.

with browsing(stack.url) as page:
    sign_in(page, "someone@example.com", password)
    ask(page, "List every line item")

The browser is the one that AUSLESE_CHROMIUM names, else the chromium on PATH.
"""

import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
TIMEOUT_MS = 60_000
_REPORT_BREACHES = """
addEventListener("securitypolicyviolation", (e) => console.error("CSP", e.violatedDirective, e.blockedURI))
"""
_page_makers = {}


def chromium_path():
    found = os.environ.get("AUSLESE_CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert found, "Browser tests need Chromium. Install it, or name its program in AUSLESE_CHROMIUM."
    return found


@contextmanager
def browsing(url, *, expected=None, **options):
    """A page whose relative addresses start at `url`. `expected` is a pattern for errors that may occur."""
    expect.set_options(timeout=TIMEOUT_MS)
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        usual = {"base_url": url, "locale": "en-US", "viewport": {"width": 1360, "height": 860}}

        def new_page():
            context = browser.new_context(**usual | options)
            context.set_default_timeout(TIMEOUT_MS)
            context.add_init_script(_REPORT_BREACHES)
            context.on("console", lambda message: message.type == "error" and errors.append(message.text))
            context.on("weberror", lambda error: errors.append(str(error.error)))
            return context.new_page()

        _page_makers[browser] = new_page
        try:
            yield new_page()
        except BaseException as failure:
            failure.add_note(f"The browser's errors: {errors}")
            raise
        finally:
            del _page_makers[browser]
            browser.close()
    assert not [error for error in errors if not (expected and re.search(expected, error))], errors


def another_person(page):
    """A page like this one, with cookies of its own."""
    return _page_makers[page.context.browser]()


def sign_in(page, email, password):
    page.goto("/accounts/login/")
    page.fill("[name=login]", email)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url("/")


def ask(page, text):
    """Send a message, and return its turn: the request with its answer."""
    page.wait_for_load_state()
    before = page.locator(".turn").count()
    page.fill("#composer textarea", text)
    page.press("#composer textarea", "Enter")
    turn = page.locator(".turn").nth(before)
    expect(turn).to_be_visible()
    return turn


def wait_for_answer(page):
    expect(page.locator(".turn[data-live]")).to_have_count(0)


def drop(page, *paths):
    """Drag real files and folders onto the page, as from a file manager."""
    page.wait_for_load_state()
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    devtools.detach()
