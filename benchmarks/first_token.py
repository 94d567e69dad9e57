"""Our own share of the time to a Document Assistant's first streamed token, through the running server.

The model is scripted and starts at once, so all the time from sending a question to its first words is ours:
the request, the queue, the search with the query's embedding, the prompt and the way back. It is taken as the
page sees it (a POST, then the websocket) and through /v1/chat/completions. Agentic search adds its scripted
rounds: two searches, the choice and the check.
"""

import argparse
import json
import re
import tempfile
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from openai import OpenAI
from websockets.sync.client import connect

from benchmarks.search_questions import questions, write_documents
from tests.support.model_server import Answer, ModelServer, call, calls
from tests.support.stack import Stack

EMAIL = "benchmark@auslese.invalid"
TENANT = ("--tenant", "benchmark")
FIRST_WORD = "First"
WARM_UP = 4
CSRF = "a" * 32
SESSION = f"""
from tests.support.web import session_cookie, signed_in
print("{{name}}={{value}}".format(**session_cookie(signed_in(Member.objects.get(user__email={EMAIL!r})))))
"""


def _reply(request: Any) -> Any:
    if request.schema_name:
        return {"verdicts": []}
    if not request.tools:
        return Answer(f"{FIRST_WORD} come these words, and then more of them [1].", pause=0.03)
    if request.messages[-1]["role"] == "tool":
        return call("finish", passages=[1, 2])
    query = {"query": request.messages[-1]["content"]}
    return calls(("search_meaning", query), ("search_words", query))


def _through_the_page(url: str, cookies: str, profile: str, question: str) -> float:
    """A new thread's page is loaded before its socket opens, as in a browser, but without its scripts."""
    headers = {"Cookie": f"{cookies}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
    form = urlencode({"profile": profile, "text": question}).encode()
    started = time.perf_counter()
    with urlopen(Request(f"{url}/threads/new/{uuid.uuid4()}/", form, headers)) as response:
        address = json.load(response)["url"]
    with urlopen(Request(url + address, headers=headers)) as response:
        page = response.read().decode()
    seconds = time.perf_counter() - started if FIRST_WORD in page else None
    if live := re.search('data-live="(.+?)"', page):
        with connect(f"ws{url[4:]}{live[1]}", additional_headers={**headers, "Origin": url}) as socket:
            while True:
                update = socket.recv()
                if seconds is None and FIRST_WORD in str(update):
                    seconds = time.perf_counter() - started
                if json.loads(update).get("ended"):
                    break
    assert seconds, "The answer had no text."
    return seconds


def _through_the_api(client: OpenAI, profile: str, question: str) -> float:
    started = time.perf_counter()
    stream = client.chat.completions.create(
        model=profile,
        messages=[{"role": "user", "content": question}],
        metadata={"thread_id": uuid.uuid4().hex},
        stream=True,
    )
    arrivals = [
        time.perf_counter() - started
        for chunk in stream
        if chunk.choices and FIRST_WORD in (chunk.choices[0].delta.content or "")
    ]
    return arrivals[0]


def _report(name: str, measure: Callable[[str], float], asked: list[str]) -> None:
    times = [1000 * measure(question) for question in asked]
    cold, warm = times[:WARM_UP], sorted(times[WARM_UP:])
    print(
        f"{name}: median {median(warm):.0f} ms, slowest {warm[-1]:.0f} ms of {len(warm)}; "
        f"before these, slowest {max(cold):.0f} ms of {len(cold)}"
    )


def _set_up(stack: Stack, library: Path) -> None:
    stack.run("add-tenant", TENANT[1])
    stack.run("add-user", EMAIL, *TENANT)
    stack.run("ingest", library, *TENANT, "--collection", "library", timeout=1800)
    stack.run("grant", EMAIL, *TENANT, "--collection", "library")
    for name in ("classic", "agentic"):
        choices = ("--collection", "library", "--set", f"agentic_search={name == 'agentic'}")
        stack.run("add-profile", name, *TENANT, "--template", "document-answers", *choices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--home", type=Path, help="a home that benchmarks.agentic_search has asked in")
    parser.add_argument("--count", type=int, default=25, choices=range(WARM_UP + 1, 26), metavar="N")
    options = parser.parse_args()
    asked = [question.text for question in questions(options.corpus, seed=1)][: options.count]
    with tempfile.TemporaryDirectory() as folder, ModelServer(respond=_reply) as server:
        env = {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": server.url}
        # The product's defaults, in place of those for tests.
        env |= {"AUSLESE_LEASE_SECONDS": "15", "AUSLESE_MODEL_WORKERS": "", "AUSLESE_EMBEDDING_MODEL": ""}
        with Stack(options.home or Path(folder, "home"), env=env, durable=True) as stack:
            if not options.home:
                write_documents(options.corpus, Path(folder, "library"))
                _set_up(stack, Path(folder, "library"))
            key, cookies = stack.run("add-key", EMAIL, *TENANT).stdout.strip(), stack.python(SESSION)
            url = stack.serve().url.rstrip("/")
            client = OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)
            for profile in ("classic", "agentic"):
                _report(f"Page, {profile}", partial(_through_the_page, url, cookies, profile), asked)
                _report(f"API, {profile}", partial(_through_the_api, client, profile), asked)


if __name__ == "__main__":
    main()
