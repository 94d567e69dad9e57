"""Counts the runs that end, and sets a web server or worker up for logs and metrics."""

from django.apps import AppConfig

from ops.monitoring.logs import is_server, log_uncaught


class MonitoringConfig(AppConfig):
    name = "ops.monitoring"

    def ready(self) -> None:
        from jobs.registry import on_run_end
        from ops.monitoring.counters import count_run, keep_storing

        on_run_end.append(count_run)
        if is_server():
            log_uncaught()
            keep_storing()
