"""Open chats in five tenants, a tenth of them with two events a second: delay, losses and connections.

python -m benchmarks.load_chats [--chats 200] [--seconds 30] [--extract] [--home FOLDER]

A page without an open answer has no socket, so each quiet chat here follows an answer that waits.
This process writes the events. With `--extract` they come from real extractions instead, whose model
waits half a second, and each page also fetches its growing table as often as a browser would.
The delay is from an event's creation, before its commit, until a websocket client has it. One of the busy
chats is open in Chromium instead, where the delay lasts until the frame that shows the event's line.
"""

import asyncio
import http.client
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from websockets.asyncio.client import connect

from benchmarks.load_site import WAIT, Site, arguments, percentile, report, site
from tests.support.browser import browsing
from tests.support.web import aside

TENANTS = 5
WATCH_LINES = """
window.shown = [];
new MutationObserver((changes) => {
  const lines = changes.flatMap(({ addedNodes }) => [...addedNodes]).filter((n) => n.matches?.(".steps li"));
  const counts = lines.map((line) => line.textContent.match(/^(\\d+) of /)?.[1]).filter(Boolean);
  requestAnimationFrame(() => shown.push(...counts.map((count) => [Number(count), Date.now() / 1000])));
}).observe(document, { childList: true, subtree: true });
"""


@dataclass
class Chat:
    message: Any
    cookie: str
    # The count in each line that came, and when.
    lines: list[tuple[int, float]] = field(default_factory=list)
    connected: bool = False
    ended: bool = False


@dataclass
class Browser:
    """Chromium is started beforehand, since its start takes both cores."""

    url: str
    cookie: dict[str, str]
    ready: threading.Event = field(default_factory=threading.Event)
    chat: Future[Chat] = field(default_factory=Future)

    def follow(self) -> None:
        with browsing(self.url) as page:
            page.context.add_cookies([self.cookie | {"url": self.url}])
            page.add_init_script(WATCH_LINES)
            page.goto("/")
            self.ready.set()
            chat = self.chat.result()
            page.goto(f"/threads/{chat.message.thread_id}/")
            chat.connected = True
            page.wait_for_selector(".turn:not([data-live])", timeout=600_000)
            chat.lines = page.evaluate("new Promise(requestAnimationFrame).then(() => shown)")


def _fetch_table(host: str, chat: Chat) -> None:
    from django.urls import reverse

    began, server = time.monotonic(), http.client.HTTPConnection(host)
    address = reverse("results:table", args=[chat.message.run_id], query={"gently": 1})
    server.request("GET", address, None, {"Cookie": chat.cookie})
    reply = server.getresponse()
    body = reply.read()
    assert reply.status == 200, body
    # The rest that sheet.js takes.
    time.sleep(min(10, max(1, 10 * (time.monotonic() - began))))


async def _follow(url: str, chat: Chat, *, tables: bool) -> None:
    host, fetching = url.removeprefix("http://"), None
    address = f"ws://{host}/answers/{chat.message.run_id}/live/?after=0"
    headers = {"Cookie": chat.cookie, "Origin": url}
    async with connect(address, additional_headers=headers, proxy=None, open_timeout=60) as socket:
        while not chat.ended:
            update = json.loads(await socket.recv())
            chat.connected = True
            chat.lines += [(step["done"], time.time()) for step in update.get("steps", ()) if step["done"]]
            chat.ended = update.get("ended", False)
            if tables and chat.lines and not chat.ended and (fetching is None or fetching.done()):
                if fetching:
                    fetching.result()
                fetching = asyncio.create_task(asyncio.to_thread(_fetch_table, host, chat))


def _waiting_answer(running: Site, member: Any) -> Any:
    from django.db import transaction

    from jobs.models import Run

    # In one transaction, so that no worker sees its first job.
    with running.inside(member), transaction.atomic():
        message = running.ask(member)
        message.run.jobs.all().delete()
        Run.objects.filter(pk=message.run_id).update(state=Run.State.WAITING)
    return message


def _write_events(running: Site, chats: list[Chat], total: int) -> None:
    from jobs.events import emit
    from jobs.models import Run
    from jobs.runs import locked, stop_run
    from knowledge.models import Document

    began = time.monotonic()
    for turn in range(total * len(chats)):
        done, place = divmod(turn, len(chats))
        time.sleep(max(0, began + turn * WAIT / len(chats) - time.monotonic()))
        message = chats[place].message
        with running.inside(message), locked(message.run_id) as run:
            document = Document.objects.values_list("pk", flat=True)[0]
            emit(
                run, "document_extracted", document=document, state="rows", rows=1, done=done + 1, total=total
            )
            # Keeps it from ending for lack of jobs.
            Run.objects.get_or_create(parent=run, kind="benchmark")
    time.sleep(WAIT)
    for chat in chats:
        with running.inside(chat.message):
            stop_run(chat.message.run)


def _judge(running: Site, title: str, chats: list[Chat], total: int) -> None:
    delays, rates, wrong = [], [], 0
    for chat in chats:
        with running.inside(chat.message):
            events = list(chat.message.run.events.filter(kind="document_extracted").order_by("number"))
        # One event stands for all the documents of a job, such as those that another chat has just read.
        counts = [event.data["done"] for event in events]
        wrong += [count for count, _at in chat.lines] != counts or counts[-1] != total
        rates.append((len(events) - 1) / (events[-1].at - events[0].at).total_seconds())
        created = {event.data["done"]: event.at.timestamp() for event in events}
        delays += [1000 * (at - created[count]) for count, at in chat.lines]
    report(
        f"{title}: {len(delays)} events, {sum(rates) / len(rates):.1f} a second in each of {len(chats)} "
        f"chats; {wrong} chats lost or repeated one; delay: median {percentile(delays, 0.5):.0f} ms, "
        f"p95 {percentile(delays, 0.95):.0f} ms, longest {max(delays):.0f} ms"
    )


async def _watch(
    running: Site, quiet: list[Chat], start: Callable[[], list[Chat]], browser: Browser, total: int
) -> list[Chat]:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(quiet)))
    url, extract, idle = running.stack.url, running.model is not None, running.connections()
    waiting = [asyncio.create_task(_follow(url, chat, tables=False)) for chat in quiet]
    in_browser = asyncio.create_task(asyncio.to_thread(browser.follow))
    while not (browser.ready.is_set() and all(chat.connected for chat in quiet)):
        assert not [task.result() for task in (*waiting, in_browser) if task.done()]
        await asyncio.sleep(0.1)
    busy = await asyncio.to_thread(aside, start)
    browser.chat.set_result(busy[0])
    tasks = [in_browser, *(asyncio.create_task(_follow(url, chat, tables=extract)) for chat in busy[1:])]
    if not extract:
        await asyncio.sleep(2)
        tasks.append(asyncio.create_task(asyncio.to_thread(aside, _write_events, running, busy, total)))
    began, before, most = time.monotonic(), running.cpu(), idle
    while not all(task.done() for task in tasks):
        most = max(most, running.connections())
        await asyncio.wait(tasks, timeout=0.5)
    await asyncio.gather(*tasks)
    seconds = time.monotonic() - began
    cores = ", ".join(f"{name} {(now - before[name]) / seconds:.2f}" for name, now in running.cpu().items())
    report(
        f"{sum(not task.done() for task in waiting)} of {len(quiet)} quiet sockets still open; "
        f"database connections: {idle} before, at most {most}; cores in use: {cores}; "
        f"web server {running.megabytes()['web']:.0f} MB"
    )
    return busy


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--chats", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--extract", action="store_true")
    options = parser.parse_args()
    total, active = round(options.seconds / WAIT), options.chats // 10
    with site(options.home, model_wait=WAIT if options.extract else None) as running:
        running.stack.serve()
        members = [running.member(f"chats-{number}", total) for number in range(TENANTS)]
        cookies = ["{name}={value}".format(**running.cookie(member)) for member in members]

        def chats(count: int, answer: Callable[[Any], Any]) -> list[Chat]:
            return [Chat(answer(members[n % TENANTS]), cookies[n % TENANTS]) for n in range(count)]

        def waiting(member: Any) -> Any:
            return _waiting_answer(running, member)

        def start() -> list[Chat]:
            return chats(
                active, (lambda m: running.ask(m, concurrent_calls=1)) if options.extract else waiting
            )

        browser = Browser(running.stack.url, running.cookie(members[0]))
        busy = asyncio.run(_watch(running, chats(options.chats - active, waiting), start, browser, total))
        _judge(running, "Websocket clients", busy[1:], total)
        _judge(running, "Browser", busy[:1], total)


if __name__ == "__main__":
    main()
