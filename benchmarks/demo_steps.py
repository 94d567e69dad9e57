"""A fresh demo, and what a person does with its tables in a browser, in either language."""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from tests.support.browser import ask, wait_for_answer
from tests.support.stack import Stack

ACCOUNTS = {"user", "admin", "sysadmin"}
MONITORS = {
    "en": "All line items about monitors on the 2025 invoices from Acme",
    "de": "Alle Positionen zu Monitoren auf den Rechnungen von Acme aus 2025",
}
MATCH = {
    "en": "Match the 2025 invoices from Acme against the bank statement",
    "de": "Gleiche die Acme-Rechnungen von 2025 mit dem Kontoauszug ab",
}


@contextmanager
def demo(language: str) -> Iterator[tuple[str, dict[str, str]]]:
    """A fresh demo's address, and the password of each account by the start of its address."""
    with tempfile.TemporaryDirectory() as folder:
        with Stack(Path(folder) / "home", env={"LC_ALL": "", "LC_MESSAGES": language}) as stack:
            printed = ""
            for line in stack.start("demo", "--port", "0", stderr=None).stdout:
                printed += line
                passwords = dict(re.findall(r"(\w+)@demo\.example +(\w+)", printed))
                if passwords.keys() == ACCOUNTS:
                    yield re.findall(r"accounts at (\S+) are", printed)[0], passwords
                    return
        sys.exit("The demo did not start.")


def submit(page: Any, button: str = ".form-buttons .primary") -> None:
    with page.expect_navigation():
        page.locator(button).first.click()


def ask_for_table(page: Any, request: str) -> None:
    page.goto("/?profile=tables")
    ask(page, request)
    wait_for_answer(page)


def save_table(page: Any, title: str) -> str:
    """Saves the open thread's table, and gives its address."""
    page.locator(".turn [data-open-dialog]").first.click()
    page.fill("dialog[open] [name=title]", title)
    submit(page, "dialog[open] .primary")
    return str(page.url)


def accept_proved_rows(page: Any) -> None:
    page.click("[data-accept]")
    page.click("dialog[open] .primary")
    page.wait_for_selector(".mark-checked")


def select_open_rows(page: Any) -> None:
    page.select_option("[name=only]", "open")
    expect(page.locator(".mark-checked")).to_have_count(0)
    page.check("thead [type=checkbox]")


def reject_selected_rows(page: Any) -> None:
    page.click('.sheet-selected [data-act="reject"]')
    page.click("dialog[open] .primary")
    page.wait_for_selector(".sheet-notice")


def sign_off(page: Any) -> None:
    page.click('.table-actions [hx-get$="/versions/"]')
    page.click(".versions .primary")
    page.wait_for_selector('.versions a[href$="/versions/1/"]')


def open_match(page: Any) -> None:
    submit(page, '.match-answer a[href*="/matches/"]')


def compare_all_models(page: Any, table: str) -> None:
    page.goto(f"{table}evaluations/")
    for model in page.locator("[name=model]").all():
        model.check()
    submit(page, "main .primary")
    page.wait_for_selector("#evaluation table")
