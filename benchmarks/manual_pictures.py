"""Renews docs/pictures: starts a fresh demo, and follows the tutorial and the how-tos in Chromium."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.accessibility import demo
from tests.support.browser import ask, browsing, sign_in, wait_for_answer

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
WINDOW = {"width": 1280, "height": 760}
REQUEST = "All line items about monitors on the 2025 invoices from Acme"


def take(page: Any, name: str, height: int = WINDOW["height"]) -> None:
    page.set_viewport_size(WINDOW | {"height": height})
    page.mouse.move(0, 0)
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    shot = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    shot.quantize(256, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)


def tutorial(page: Any) -> None:
    page.goto("/?profile=tables")
    take(page, "start")
    ask(page, REQUEST)
    wait_for_answer(page)
    take(page, "table", 1100)
    page.locator("[role=grid] tbody tr").nth(1).locator("td.number").last.click()
    page.wait_for_selector("#panel-body img")
    take(page, "result", 1000)


def user(page: Any) -> None:
    page.goto("/knowledge/collections/samples/")
    page.get_by_role("button", name="Share").first.click()
    page.wait_for_selector("#readers")
    take(page, "sharing", 620)
    page.reload()
    for folder in ("invoices", "2025", "acme"):
        with page.expect_navigation():
            page.locator("main").get_by_role("link", name=folder).first.click()
    take(page, "collection")
    page.goto("/search/?q=notice+period")
    take(page, "search", 620)


def tenant_admin(page: Any) -> None:
    page.goto("/admin/accounts/invitation/add/")
    take(page, "invitation", 560)
    page.goto("/admin/blueprints/")
    take(page, "blueprints")
    page.goto("/admin/agents/profile/?q=questionnaire")
    page.locator('a[href$="/steps/"]').first.click()
    page.locator('.opener[value^="open:"]').first.click()
    page.wait_for_selector('.opener[value^="open:"][aria-current]')
    take(page, "workflow")


def sysadmin(page: Any) -> None:
    page.goto("/admin/platform/tenants/tenant/add/")
    take(page, "tenant")
    page.goto("/admin/platform/providers/endpoint/add/")
    take(page, "model")


def take_all(url: str, passwords: dict[str, str]) -> None:
    for who, guides in {"admin": (tutorial, user, tenant_admin), "sysadmin": (sysadmin,)}.items():
        with browsing(url, viewport=WINDOW) as page:
            sign_in(page, f"{who}@demo.example", passwords[who])
            for guide in guides:
                guide(page)


if __name__ == "__main__":
    with demo("en") as (url, passwords):
        take_all(url, passwords)
