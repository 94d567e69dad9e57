"""Settings, routes, and the entry points of the web server and Celery."""
