"""Base classes, error format and schema of the REST API."""
