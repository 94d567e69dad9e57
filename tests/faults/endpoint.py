"""The fault suite's model: it holds calls back so that runs are caught midway, and spoils replies."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field

from tests.support import model_server as scripted
from tests.support.reading_model import ScriptedReader

STORY_REQUEST = "Tell me a story"
STORY = " ".join(f"Word{number}" for number in range(16)) + "."
# Marks the documents of saved tables.
LEDGER = "From the ledger."
ENTRIES = [f"Entry {number}" for number in range(8)]
COLUMNS = [{"name": "Description"}, {"name": "Amount", "type": "number"}]
READER = ScriptedReader(rows=r"(?P<description>Item\d+) costs (?P<amount>[0-9.]+\d)")
SPOILERS = {
    "429": lambda request, reply: scripted.rate_limited(1),
    "500": lambda request, reply: scripted.error(500),
    "hang": lambda request, reply: scripted.hang(),
    "drop": lambda request, reply: scripted.broken_off(reply),
    # Where free text is asked for, any words are an answer, so there only the body can be rubbish.
    "rubbish": lambda request, reply: "%% {rubbish" if request.schema_name else scripted.garbled(),
}


def _reply(request):
    """The run that asks, and its right reply."""
    if STORY_REQUEST in request.text:
        return "answer", scripted.Answer(STORY, pause=0.04)
    if request.tools:
        return "plan", scripted.call("select", unit="record", record="item", columns=COLUMNS)
    if READER.handles(request):
        return "table" if LEDGER in request.text else "extraction", READER(request)
    if item := re.search(r"The current item.*:\n(.*)", request.text):
        return "workflow", f"Answer to {item[1]}."
    if request.schema_name:
        return "plan", {"entries": ENTRIES}
    return "plan", " ".join(re.findall(r"Answer to [^.]*\.", request.text))


@dataclass
class HeldCall:
    run: str
    port: int
    released: threading.Event = field(default_factory=threading.Event)


class Endpoint:
    def __init__(self):
        self._lock = threading.Lock()
        self.begin({})

    def begin(self, free_calls):
        """Each of these runs gets so many replies, and its further calls are held."""
        self._free_calls = dict(free_calls)
        self._spoilers = {}
        self.held = []
        self.calls = Counter()
        self.spoiled = Counter()

    def spoil(self, spoiler, times):
        """The next replies to each run, so many of them."""
        with self._lock:
            for run in ("extraction", "workflow", "answer"):
                self._spoilers.setdefault(run, []).extend([spoiler] * (1 if run == "answer" else times))

    def waiting(self, run):
        return [call for call in self.held if call.run == run and not call.released.is_set()]

    def open(self):
        with self._lock:
            self._free_calls = {}
        release(self.held)

    def __call__(self, request):
        run, reply = _reply(request)
        call = HeldCall(run, request.port)
        with self._lock:
            self.calls[run] += 1
            if run in self._free_calls and self.calls[run] > self._free_calls[run]:
                self.held.append(call)
            else:
                call.released.set()
        call.released.wait()
        with self._lock:
            if not self._spoilers.get(run):
                return reply
            spoiler = self._spoilers[run].pop(0)
            self.spoiled[spoiler, run] += 1
        return SPOILERS[spoiler](request, reply)


def release(calls):
    for call in calls:
        call.released.set()
