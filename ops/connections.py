"""DATABASE_URL and REDIS_URL in the spellings that Django, Celery and Channels want."""

import os
from typing import Any
from urllib.parse import parse_qs, urlsplit

from psycopg.conninfo import conninfo_to_dict

from jobs.sessions import Session

ENGINE = "tenants.backend"


def database(url: str, *, role: str | None) -> dict[str, Any]:
    if not url:
        # For tools that only load the code. This fails at once and reaches no server of the machine.
        return {"ENGINE": ENGINE, "ROLE": role, "NAME": "auslese", "HOST": "/DATABASE_URL-is-not-set"}
    options: dict[str, Any] = dict(conninfo_to_dict(url))
    names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    address = {setting: options.pop(name, "") for setting, name in names.items()}
    # So that `pg_stat_activity` tells which process holds a lock.
    options["fallback_application_name"] = f"auslese {os.getpid()}"
    options["pool"] = {"min_size": 1, "max_size": int(os.environ.get("AUSLESE_POOL_SIZE", "12"))}
    # The pool doubles its pause between tries until it gives up; the next request then starts afresh.
    options["pool"]["reconnect_timeout"] = 8
    options["pool"]["connection_class"] = Session
    return {"ENGINE": ENGINE, "ROLE": role, "OPTIONS": options, "CONN_HEALTH_CHECKS": True, **address}


def celery_broker(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in query:
        # Unlike redis-py, Celery accepts any certificate unless it is told otherwise.
        return parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&")).geturl()
    if parts.scheme != "unix":
        return url
    password = parts.password or query.get("password", [""])[0]
    login = f":{password}@" if password else ""
    return f"redis+socket://{login}{parts.path}?virtual_host={query.get('db', ['0'])[0]}"


def channel_layer(url: str) -> dict[str, Any]:
    # With redis-py's defaults an idle websocket dies after five seconds and a few hundred sockets run dry.
    host = {"address": url, "socket_timeout": 30, "max_connections": 2000}
    return {"BACKEND": "channels_redis.core.RedisChannelLayer", "CONFIG": {"hosts": [host]}}
