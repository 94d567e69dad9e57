"""A round: an import, an extraction, a saved table, a workflow and a streamed answer, struck and checked."""

import time
from collections import Counter

from tests.faults.books import EXPECTED
from tests.faults.endpoint import ENTRIES, SPOILERS, STORY, STORY_REQUEST, release
from tests.faults.site import IMPORTED
from tests.faults.strikes import STRIKES

REQUESTS = {
    "extraction": "List every item about costs with Description and Amount",
    "workflow": "Go",
    "answer": STORY_REQUEST,
}
# The event that each run emits once for each piece of its work.
PIECES = {"import": "document_read", "extraction": "document_extracted", "workflow": "workflow_item"}
_INDEX = """
SELECT d.path, c.state, c.characters, i.chunks, i.posted, i.words,
       (SELECT array_agg(text ORDER BY id) FROM search_chunk WHERE content_id = c.id),
       (SELECT array_agg(terms ORDER BY first_chunk) FROM search_termlist WHERE content_id = c.id)
FROM knowledge_document d JOIN knowledge_content c ON c.id = d.content_id
LEFT JOIN search_indexedcontent i ON i.content_id = c.id ORDER BY d.path, c.characters
"""


class Round:
    def __init__(self, site, random):
        self.site, self.random = site, random
        self.runs, self.threads = {}, []
        # What must hold at the end if the faults really struck: a description, and a function.
        self.proofs = []

    def play(self, faults):
        """What a user is left with, in a form that is equal between rounds."""
        site = self.site
        self._start()
        try:
            if faults:
                self._reach_the_middle(keep_answer=bool(SPOILERS.keys() & faults))
            for fault in faults:
                STRIKES[fault](self)
        finally:
            self.let_go()
        try:
            site.until(site.is_idle, "every run has ended")
        except AssertionError as stuck:
            raise AssertionError(f"{stuck} Open jobs: {site.open_jobs()}") from None
        site.stack.wait_until_healthy()
        for what, holds in self.proofs:
            assert holds(), f"The fault did not strike: it is not true that {what}."
        self._check_books()
        outcome = self._outcome()
        self._clear()
        return outcome

    def _start(self):
        site, random = self.site, self.random
        site.endpoint.begin(
            {"extraction": random.randint(4, 5), "workflow": random.randint(1, 4), "answer": 0, "table": 0}
        )
        site.books.begin()
        site.api("POST", "collections/", json={"title": "Imported", "name": "imported"})
        site.upload("imported", IMPORTED)
        self.runs["import"] = str(site.value("SELECT run_id FROM jobs_job WHERE not_before > '2998-01-01'"))
        site.let_read(random.randint(1, 3))
        for name, text in REQUESTS.items():
            answer = site.api("POST", "threads/", json={"profile": site.profiles[name], "text": text})
            self.runs[name] = answer["id"]
            self.threads.append(answer["thread"])

    def _reach_the_middle(self, *, keep_answer):
        """Each run has finished some work and has a call or a file held back. The rest is set moving."""
        site, endpoint = self.site, self.site.endpoint
        site.until(lambda: all(map(self.finished, PIECES)), "each run has finished a piece")
        site.until(lambda: all(map(endpoint.waiting, [*REQUESTS, "table"])), "each run waits for the model")
        release([*endpoint.waiting("extraction")[1:], *endpoint.waiting("workflow")[1:]])
        release([] if keep_answer else endpoint.waiting("answer"))
        release(endpoint.waiting("table") if self.random.random() < 0.5 else [])
        time.sleep(self.random.uniform(0, 0.15))

    def finished(self, name):
        events = "SELECT count(*) FROM jobs_event WHERE run_id = %s AND kind = %s"
        return self.site.value(events, self.runs[name], PIECES[name])

    def state(self, name):
        return self.site.value("SELECT state FROM jobs_run WHERE id = %s", self.runs[name])

    def assert_midway(self):
        states = {name: (self.state(name), self.finished(name) > 0) for name in PIECES}
        assert set(states.values()) == {("running", True)}, f"Not every run is midway: {states}"

    def repeated_jobs(self):
        jobs = "SELECT count(*) FROM jobs_job WHERE attempts > 1 AND run_id = ANY(%s::uuid[])"
        return self.site.value(jobs, list(self.runs.values()))

    def let_go(self):
        self.site.endpoint.open()
        self.site.let_read(None)

    def _check_books(self):
        site = self.site
        for name, run in self.runs.items():
            [(state, error, last)] = site.sql(
                "SELECT state, error, last_event FROM jobs_run WHERE id = %s", run
            )
            assert state == "done", f"The {name} ended as {state}: {error}"
            events = site.sql("SELECT number, kind FROM jobs_event WHERE run_id = %s ORDER BY number", run)
            assert [number for number, _ in events] == list(range(1, last + 1)), f"{name}: a gap in {events}"
            assert [number for number, kind in events if kind == "ended"] == [last], f"{name}: {events}"
            jobs = site.sql(
                "SELECT kind, state, fault FROM jobs_job WHERE run_id = %s AND state <> 'done'", run
            )
            assert not jobs, f"The {name} has jobs that were not done: {jobs}"

    def _outcome(self):
        site = self.site

        def shown(name, part=""):
            return site.api("GET", f"answers/{self.runs[name]}/{part}")

        table = shown("extraction", "table/")
        hits = site.api("GET", "search/?q=walnut&collection=imported&mode=keyword&limit=50")["results"]
        return {
            "index": site.sql(_INDEX),
            "books": site.books.outcome(),
            "hits": sorted(hit["path"] for hit in hits),
            "rows": [{key: value for key, value in row.items() if key != "key"} for row in table["rows"]],
            "documents": [(document["path"], document["status"]) for document in table["documents"]],
            "steps": [
                (step["id"], step["state"], step["text"], [(i["name"], i["text"]) for i in step["items"]])
                for step in shown("workflow", "workflow/")["steps"]
            ],
            "texts": {name: shown(name)["text"] for name in REQUESTS},
            "pieces": {name: self.finished(name) for name in PIECES},
            "events": Counter(event["kind"] for event in shown("workflow", "events/")["events"]),
            "files": sum(path.is_file() for path in site.stack.home.files.rglob("*")),
        }

    def _clear(self):
        """The next round does all of the work anew."""
        self.repeated = self.repeated_jobs()
        for thread in self.threads:
            self.site.api("DELETE", f"threads/{thread}/")
        self.site.api("DELETE", "collections/imported/")
        self.site.books.clear()
        self.site.until(self.site.is_idle, "the round is cleared away")
        self.site.sql("DELETE FROM extraction_keptreading")


def undisturbed(site, random):
    """The outcome of a round without a fault, which must itself be whole."""
    outcome = Round(site, random).play([])
    assert (len(outcome["rows"]), len(outcome["hits"])) == (44, len(IMPORTED)), outcome
    assert outcome["texts"]["workflow"] == " ".join(f"Answer to {entry}." for entry in ENTRIES), outcome
    assert outcome["books"] == EXPECTED, outcome["books"]
    assert outcome["texts"]["answer"] == STORY, outcome
    return outcome
