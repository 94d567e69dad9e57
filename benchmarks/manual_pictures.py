"""Renews docs/pictures: starts a fresh demo, and follows the tutorial and the how-tos in Chromium."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks import demo_steps as steps
from tests.support.browser import another_person, browsing, sign_in
from tests.support.model_server import ModelServer
from tests.support.reading_model import ScriptedReader

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
WINDOW = {"width": 1280, "height": 760}
HEADERS = {
    "description": "Bezeichnung",
    "quantity": "Menge",
    "unit_price": "Einzelpreis",
    "amount": "Gesamtpreis",
}


def take(page: Any, name: str, height: int = WINDOW["height"]) -> None:
    page.set_viewport_size(WINDOW | {"height": height})
    page.mouse.move(0, 0)
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    shot = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    shot.quantize(256, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)


def tutorial(page: Any) -> str:
    """Gives the address of the table that it has checked."""
    page.goto("/?profile=tables")
    take(page, "start")
    steps.ask_for_table(page, steps.MONITORS["en"])
    take(page, "table", 1100)
    page.locator("[role=grid] tbody tr").nth(1).locator("td.number").last.click()
    page.wait_for_selector("#panel-body img")
    take(page, "result", 1000)
    page.reload()
    table = steps.save_table(page, "Monitors 2025")
    steps.accept_proved_rows(page)
    page.reload()
    page.locator("[role=grid] tbody tr").nth(1).locator("td.number").last.click()
    page.wait_for_selector("#panel-body img")
    take(page, "saved-table", 860)
    page.reload()
    steps.select_open_rows(page)
    steps.reject_selected_rows(page)
    page.goto(table)
    steps.sign_off(page)
    page.goto(f"{table}versions/1/")
    take(page, "version", 620)
    steps.ask_for_table(page, steps.MATCH["en"])
    steps.open_match(page)
    take(page, "match", 860)
    return table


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


def sysadmin(page: Any, model_url: str) -> None:
    page.goto("/admin/platform/tenants/tenant/add/")
    take(page, "tenant")
    page.goto("/admin/platform/providers/endpoint/add/")
    take(page, "model")
    model = {"name": "Scripted example", "base_url": model_url, "model": "scripted"}
    for name, value in (model | {"input_price": "0.4", "output_price": "1.6"}).items():
        page.fill(f"[name={name}]", value)
    steps.submit(page)


def take_all(url: str, passwords: dict[str, str]) -> None:
    reader = ScriptedReader(HEADERS, verdict=lambda line: "yes" if "monitor" in line.lower() else "no")
    with ModelServer(reader) as model, browsing(url, viewport=WINDOW) as page:
        sign_in(page, "admin@demo.example", passwords["admin"])
        table = tutorial(page)
        user(page)
        tenant_admin(page)
        other = another_person(page)
        sign_in(other, "sysadmin@demo.example", passwords["sysadmin"])
        sysadmin(other, model.url)
        steps.compare_all_models(page, table)
        take(page, "comparison", 900)


if __name__ == "__main__":
    with steps.demo("en") as (url, passwords):
        take_all(url, passwords)
