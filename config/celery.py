"""The Celery application. Its one task is in `ops.worker`."""

import os

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# The checks import every page, which a worker never serves.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("auslese", include=["ops.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# With a receiver, Celery leaves logging as Django has set it up.
setup_logging.connect(lambda **_: None, weak=False)
