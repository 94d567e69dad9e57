"""Sets a web server or worker up for logs and metrics."""

from django.apps import AppConfig

from ops.monitoring.logs import is_server, log_uncaught


class MonitoringConfig(AppConfig):
    name = "ops.monitoring"

    def ready(self) -> None:
        from ops.monitoring.counters import flush_periodically

        if is_server():
            log_uncaught()
            flush_periodically()
