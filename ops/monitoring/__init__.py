"""Logs and metrics. Neither holds anything that a tenant wrote."""
