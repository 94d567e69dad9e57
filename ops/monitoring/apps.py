"""Sets a web server or worker up for logs and metrics."""

from django.apps import AppConfig

from ops.monitoring.logs import is_server, log_uncaught


class MonitoringConfig(AppConfig):
    name = "ops.monitoring"

    def ready(self) -> None:
        from ops.monitoring.counters import keep_storing

        if is_server():
            log_uncaught()
            keep_storing()
