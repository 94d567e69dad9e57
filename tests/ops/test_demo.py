import http.cookiejar
import re
import signal
import urllib.request
from decimal import Decimal

import pytest

from ops.demo.samples import all_samples
from ops.demo.workflows import SAMPLES
from tests.support.stack import Stack

READINGS = """
from knowledge.imports import files_of
print(len({(job.run_id, pk) for job in Job.objects.filter(kind='knowledge.read') for pk in files_of(job)}))
"""


def run_until_serving(stack):
    with (stack.home.logs / "demo.log").open("a") as log:
        stack.server = stack.start("demo", "--port", "0", stderr=log)
    printed = ""
    while "user@demo.example" not in printed:
        line = stack.server.stdout.readline()
        assert line, printed + stack.logs()
        printed += line
    return printed


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_the_demo_prints_the_known_rows_and_a_way_in_and_a_second_start_adds_nothing(tmp_path):
    expected = [
        Decimal(row["amount"])
        for sample in all_samples()
        if sample.path.startswith("invoices/2025/acme/") and not sample.password
        for row in sample.rows
        if Decimal(row["amount"]) > 3000
    ]
    with Stack(tmp_path / "home", env={"LC_ALL": "C.UTF-8"}) as stack:
        first = run_until_serving(stack)
        assert stack.stop(signal.SIGTERM) == 0
        second = run_until_serving(stack)

        amounts = re.findall(r"([\d,.]+)\sEUR +invoices/2025/acme/", first)
        assert sorted(Decimal(amount.replace(",", "")) for amount in amounts) == sorted(expected) != []
        assert "locked by a password" in first
        assert re.sub(r"http\S+", "", second) == re.sub(r"http\S+", "", first)
        assert len(re.findall(r"@demo\.example +[0-9a-f]{16}\n", second)) == 3
        assert stack.python(READINGS) == str(len(all_samples()) + 1 + len(list(SAMPLES.rglob("*.md"))))

        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        browser = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        with browser.open(re.search(r"Sign in: (\S+)", second)[1]) as page:
            assert "/accounts/" not in page.url
            assert page.read().decode().count("over 3000 EUR") >= 1
