"""Middleware and views that keep a web server healthy."""
