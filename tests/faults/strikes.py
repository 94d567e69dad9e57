"""The faults. Each strikes a round that is midway, and proves that it did. Only the site is signalled."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import psutil
import redis
from celery import Celery

from ops.connections import celery_broker
from tests.faults.endpoint import SPOILERS, release
from tests.faults.site import IMPORTED
from tests.support.processes import is_gone

_IS_READING = "SELECT count(*) FROM jobs_job WHERE kind = 'knowledge.read' AND state = 'running'"
_WAITING_FOR = "SELECT pid FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
_IS_BLOCKED = """SELECT pid FROM pg_stat_activity WHERE application_name = %s AND wait_event_type = 'Lock'
                 AND wait_event <> 'advisory'"""
_HOLDS_THE_LOCK = """
SELECT pid FROM pg_stat_activity JOIN pg_locks USING (pid)
WHERE application_name = %s AND state = 'idle in transaction' AND backend_xid IS NOT NULL
  AND relation = 'jobs_run'::regclass AND mode = 'RowShareLock'
  AND NOT EXISTS (SELECT FROM jobs_run WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED)
"""
_EXPIRED = "SELECT count(*) FROM jobs_job WHERE run_id = %s AND (fault = 'LeaseExpired' OR attempts > 1)"


def _stir(round_):
    """Sets a file moving, so that the fault meets jobs at any of their lines."""
    site, before = round_.site, round_.finished("import")
    site.let_read(1)
    _wake(site, "cpu", 1)
    site.until(lambda: site.value(_IS_READING) or round_.finished("import") > before, "a file is being read")
    round_.assert_midway()


def _wake(site, queue, times):
    with Celery(broker=celery_broker(site.services.redis_url), set_as_current=False) as sender:
        for _ in range(times):
            sender.send_task("jobs.work", args=[queue], queue=queue)


def _kill(site, *processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    site.until(lambda: all(is_gone(process.pid) for process in processes), "the killed processes are gone")


def _own(site, name):
    pid = site.stack.pid(name)
    assert pid, f"{name} is not running"
    return psutil.Process(pid)


def _expect_repeats(round_):
    round_.proofs.append(("a job was done again", round_.repeated_jobs))


@contextlib.contextmanager
def _at_its_commit(round_, name):
    """Gives a worker of this run, which waits for the run's lock until the block ends."""
    site = round_.site
    with site.connect() as blocker, blocker.transaction():
        blocker.execute("SELECT FROM jobs_run WHERE id = %s FOR NO KEY UPDATE", [round_.runs[name]])
        round_.assert_midway()
        if name == "import":
            worker = _own(site, "worker-cpu")
            site.let_read(2)
            _wake(site, "cpu", 2)
        else:
            calls = site.endpoint.waiting(name)
            worker = site.worker_of(calls[0])
            release([call for call in calls if site.worker_of(call) == worker])
        site.until(
            partial(site.sql, _IS_BLOCKED, f"auslese {worker.pid}"), "that worker waits for the run's lock"
        )
        yield worker


def kill_model_worker(round_):
    call = round_.site.endpoint.waiting(round_.random.choice(["extraction", "workflow"]))[0]
    worker = round_.site.worker_of(call)
    _stir(round_)
    _kill(round_.site, worker)
    _expect_repeats(round_)


def kill_cpu_worker(round_):
    with _at_its_commit(round_, "import") as worker:
        _kill(round_.site, worker)
    _expect_repeats(round_)


def kill_web(round_):
    """It dies inside an upload of the files that are being imported, which the member then sends again."""
    site = round_.site
    _stir(round_)
    with ThreadPoolExecutor(1) as member, site.connect() as blocker, blocker.transaction():
        blocker.execute("SELECT FROM knowledge_collection WHERE name = 'imported' FOR NO KEY UPDATE")
        upload = member.submit(site.upload, "imported", IMPORTED)
        site.until(partial(site.sql, _WAITING_FOR, blocker.info.backend_pid), "the upload is under way")
        _kill(site, _own(site, "web"))
    assert isinstance(upload.exception(), httpx2.TransportError)
    round_.assert_midway()
    site.upload("imported", IMPORTED)


def kill_everything(round_):
    site = round_.site
    _stir(round_)
    # Those that would restart the others come first.
    roots = [
        psutil.Process(site.stack.server.pid),
        *(_own(site, n) for n in ("janitor", "postgres", "redis")),
    ]
    _kill(site, *roots, *(child for root in roots for child in root.children(recursive=True)))
    site.stack.server.wait()
    round_.site.endpoint.open()
    site.stack.serve()
    _expect_repeats(round_)


def empty_redis(round_):
    _stir(round_)
    with redis.Redis.from_url(round_.site.services.redis_url) as client:
        client.set("witness", 1)
        client.flushall()
        assert not client.exists("witness")
    round_.assert_midway()


def restart_redis(round_):
    site = round_.site
    _stir(round_)
    _kill(site, _own(site, "redis"))
    round_.assert_midway()


def restart_postgres(round_, *, crash):
    site = round_.site
    assert site.value("SHOW fsync") == site.value("SHOW synchronous_commit") == "on"
    started = partial(site.value, "SELECT pg_postmaster_start_time()")
    before, server = started(), _own(site, "postgres")
    _stir(round_)
    if crash:
        _kill(site, server, *server.children())
    else:
        server.send_signal(signal.SIGINT)
    # Replies arrive while there is no database to store them in.
    site.endpoint.open()
    site.until(lambda: started() != before, "PostgreSQL has started again")


@contextlib.contextmanager
def _woken_afterwards(worker):
    try:
        yield
        assert worker.status() == psutil.STATUS_STOPPED
    finally:
        worker.resume()


def _wait_for_takeover(round_, name):
    """The worker stays frozen until its lease has gone, and mostly until another has finished the run."""
    site = round_.site
    round_.let_go()
    site.until(lambda: site.value(_EXPIRED, round_.runs[name]), "the frozen worker's lease is taken away")
    if name != "import" and round_.random.random() < 0.7:
        site.until(lambda: round_.state(name) != "running", "another worker has finished the run")
    _expect_repeats(round_)


def freeze_worker(round_):
    name = round_.random.choice(["extraction", "workflow"])
    worker = round_.site.worker_of(round_.site.endpoint.waiting(name)[0])
    _stir(round_)
    with _woken_afterwards(worker):
        worker.suspend()
        _wait_for_takeover(round_, name)


def freeze_with_lock(round_, name):
    site = round_.site
    with contextlib.ExitStack() as frozen:
        with _at_its_commit(round_, name) as worker:
            frozen.enter_context(_woken_afterwards(worker))
            worker.suspend()
        holding = partial(site.sql, _HOLDS_THE_LOCK, f"auslese {worker.pid}", round_.runs[name])
        site.until(holding, "the frozen worker holds the run's lock")
        _wait_for_takeover(round_, name)
        site.until(lambda: not holding(), "the frozen worker has lost the lock")


def deliver_twice(round_):
    """Every running job is handed out a second time while its worker lives, and messages come in excess."""
    site = round_.site
    _stir(round_)
    doubled = site.sql(
        "UPDATE jobs_job SET state = 'queued', holds_slot = false WHERE state = 'running' RETURNING id"
    )
    for queue in ("cpu", "model"):
        _wake(site, queue, 10)
    again = "SELECT count(*) FROM jobs_job WHERE id = ANY(%s) AND attempts > 1"
    site.until(lambda: site.value(again, [pk for (pk,) in doubled]) >= 2, "the jobs run twice at once")
    round_.assert_midway()


def spoil_replies(round_, spoiler):
    endpoint = round_.site.endpoint
    round_.assert_midway()
    endpoint.spoil(spoiler, round_.random.randint(1, 2))
    for run in ("extraction", "workflow", "answer"):
        round_.proofs.append((f"the {run} met “{spoiler}”", partial(endpoint.spoiled.get, (spoiler, run))))


STRIKES = {
    "kill-model-worker": kill_model_worker,
    "kill-cpu-worker": kill_cpu_worker,
    "kill-web": kill_web,
    "kill-everything": kill_everything,
    "empty-redis": empty_redis,
    "restart-redis": restart_redis,
    "restart-postgres": partial(restart_postgres, crash=False),
    "crash-postgres": partial(restart_postgres, crash=True),
    "freeze-worker": freeze_worker,
    **{
        f"freeze-in-{name}": partial(freeze_with_lock, name=name)
        for name in ("import", "extraction", "workflow")
    },
    "deliver-twice": deliver_twice,
    **{spoiler: partial(spoil_replies, spoiler=spoiler) for spoiler in SPOILERS},
}
